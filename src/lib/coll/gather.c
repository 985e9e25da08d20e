#include "lib/coll/gather.h"

#include "lib/core/status.h"

enum {
	AT_GROUP = 0,
	AT_INCARNATION = 16,
	AT_KIND = 20,
	AT_COLLECTS = 21,
	AT_STATUS = 22,
	AT_FLAGS = 23,
	AT_GENERATION = 24,
	AT_NAME = 32,
	HEADER_SIZE = 48,
};

enum {
	FLAG_EXCHANGE = 1,
	FLAG_LIMIT = 2,
};

struct dconn_gathered {
	struct dconn_blob *message;
	const uint8_t *data;
	uint32_t count;
	uint32_t offsets[]; /* count + 1 */
};

bool gather_read_header(const struct dconn_blob *message, struct gather_header *header)
{
	const uint8_t *bytes = message->bytes;

	if (message->size < HEADER_SIZE || bytes[AT_KIND] >= GATHER_KINDS)
		return false;
	memcpy(header->group.bytes, bytes + AT_GROUP, sizeof(header->group.bytes));
	header->incarnation = load_u32(bytes + AT_INCARNATION);
	header->kind = bytes[AT_KIND];
	header->collects = bytes[AT_COLLECTS];
	header->status = status_from_wire(bytes[AT_STATUS]);
	header->generation = load_u64(bytes + AT_GENERATION);
	header->is_exchange = bytes[AT_FLAGS] & FLAG_EXCHANGE;
	header->has_limit = bytes[AT_FLAGS] & FLAG_LIMIT;
	memcpy(header->name.bytes, bytes + AT_NAME, sizeof(header->name.bytes));
	if (header->kind >= GATHER_SKIP && !header->is_exchange)
		return false;
	return (header->kind == GATHER_POISON) == (header->status != DCONN_OK);
}

bool gather_read_parts(const struct dconn_blob *message, uint32_t count, struct parts *parts)
{
	size_t table_size = count * sizeof(uint32_t);
	uint64_t sum = 0;

	*parts = (struct parts){ .count = count };
	if (message->size == HEADER_SIZE)
		return true;
	if (message->size < HEADER_SIZE + table_size)
		return false;
	parts->sizes = (struct bytes){ message->bytes + HEADER_SIZE, table_size };
	parts->data = (struct bytes){ parts->sizes.data + table_size,
				      message->size - HEADER_SIZE - table_size };
	for (size_t at = 0; at < table_size; at += sizeof(uint32_t))
		sum += load_u32(parts->sizes.data + at);
	return sum == parts->data.size;
}

static uint8_t *append(uint8_t *at, struct bytes bytes)
{
	return bytes.size ? mempcpy(at, bytes.data, bytes.size) : at;
}

static uint8_t *append_sizes(uint8_t *at, const struct parts *run)
{
	const size_t size = run->count * sizeof(uint32_t);

	return run->sizes.size ? append(at, run->sizes) : (uint8_t *)memset(at, 0, size) + size;
}

dconn_status gather_write(const struct gather_header *header, const struct parts *runs,
			  unsigned run_count, struct dconn_blob **message)
{
	uint64_t table_size = 0, data_size = 0;
	uint8_t *at;

	for (unsigned i = 0; i < run_count; i++) {
		table_size += runs[i].count * sizeof(uint32_t);
		data_size += runs[i].data.size;
	}
	if (data_size > DCONN_MAX_MESSAGE)
		return DCONN_ETOOBIG;
	*message =
		dconn_blob_create(HEADER_SIZE + (size_t)(data_size ? table_size + data_size : 0));
	if (!*message)
		return DCONN_ENOMEM;
	at = (*message)->bytes;
	memcpy(at + AT_GROUP, header->group.bytes, sizeof(header->group.bytes));
	store_u32(at + AT_INCARNATION, header->incarnation);
	at[AT_KIND] = (uint8_t)header->kind;
	at[AT_COLLECTS] = header->collects;
	at[AT_STATUS] = (uint8_t)header->status;
	at[AT_FLAGS] =
		(uint8_t)(header->is_exchange * FLAG_EXCHANGE | header->has_limit * FLAG_LIMIT);
	store_u64(at + AT_GENERATION, header->generation);
	memcpy(at + AT_NAME, header->name.bytes, sizeof(header->name.bytes));
	at += HEADER_SIZE;
	for (unsigned i = 0; data_size && i < run_count; i++)
		at = append_sizes(at, &runs[i]);
	for (unsigned i = 0; i < run_count; i++)
		at = append(at, runs[i].data);
	return DCONN_OK;
}

struct dconn_gathered *gathered_create(struct dconn_blob *message, const struct parts *parts)
{
	struct dconn_gathered *result =
		calloc(1, sizeof(*result) + ((size_t)parts->count + 1) * sizeof(uint32_t));

	if (!result)
		return NULL;
	result->message = dconn_blob_hold(message);
	result->data = message->bytes + HEADER_SIZE + parts->sizes.size;
	result->count = parts->count;
	for (uint32_t i = 0; parts->sizes.size && i < result->count; i++)
		result->offsets[i + 1] =
			result->offsets[i] + load_u32(parts->sizes.data + i * sizeof(uint32_t));
	return result;
}

const void *dconn_gathered_part(const struct dconn_gathered *result, uint32_t index, size_t *size)
{
	*size = 0;
	if (index >= result->count)
		return NULL;
	*size = result->offsets[index + 1] - result->offsets[index];
	return result->data + result->offsets[index];
}

const void *dconn_gathered_all(const struct dconn_gathered *result, size_t *size)
{
	*size = result->offsets[result->count];
	return result->data;
}

void dconn_gathered_free(struct dconn_gathered *result)
{
	if (result)
		dconn_blob_release(result->message);
	free(result);
}
