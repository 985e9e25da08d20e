#include "lib/rma/trailer.h"

#include "lib/core/status.h"
#include "util/wire.h"

#define HANDLE_VERSION 1

enum {
	HANDLE_OWNER = 4,
	HANDLE_REGION = 8
};

enum {
	AT_KIND,
	AT_MODE,
	AT_REFUSED,
	AT_BACKGROUND,
	AT_STATUS,
	AT_REGION,
	AT_TICKET = AT_REGION + sizeof(struct region_id),
	AT_OFFSET = AT_TICKET + sizeof(uint64_t),
	AT_NUMBER = AT_OFFSET + sizeof(uint64_t),
	TRAILER_SIZE = AT_NUMBER + sizeof(uint64_t),
};

int region_id_compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct region_id));
}

struct dconn_handle handle_encode(dconn_node owner, const struct region_id *region)
{
	struct dconn_handle handle = { { HANDLE_VERSION } };

	store_u32(handle.bytes + HANDLE_OWNER, owner);
	memcpy(handle.bytes + HANDLE_REGION, region, sizeof(*region));
	return handle;
}

bool handle_decode(const struct dconn_handle *handle, uint32_t nodes, struct place *place)
{
	struct dconn_handle proper;

	*place = (struct place){ .owner = load_u32(handle->bytes + HANDLE_OWNER) };
	memcpy(&place->region, handle->bytes + HANDLE_REGION, sizeof(place->region));
	proper = handle_encode(place->owner, &place->region);
	return place->owner < nodes && memcmp(handle, &proper, sizeof(proper)) == 0;
}

bool handle_is_of(const struct dconn_handle *handle, dconn_node owner)
{
	struct place place;

	return handle_decode(handle, DCONN_MAX_NODES, &place) && place.owner == owner;
}

struct dconn_blob *trailer_blob_create(const void *data, size_t size)
{
	struct dconn_blob *blob = dconn_blob_create(size + TRAILER_SIZE);

	if (!blob)
		return NULL;
	blob->size = size;
	if (data)
		memcpy(blob->bytes, data, size);
	return blob;
}

void trailer_append(struct dconn_blob *blob, const struct trailer *trailer)
{
	uint8_t *at = blob->bytes + blob->size;

	at[AT_KIND] = (uint8_t)trailer->kind;
	at[AT_MODE] = (uint8_t)trailer->mode;
	at[AT_REFUSED] = trailer->refused;
	at[AT_BACKGROUND] = trailer->background;
	at[AT_STATUS] = (uint8_t)trailer->status;
	memcpy(at + AT_REGION, &trailer->region, sizeof(trailer->region));
	store_u64(at + AT_TICKET, trailer->ticket);
	store_u64(at + AT_OFFSET, trailer->offset);
	store_u64(at + AT_NUMBER, trailer->number);
	blob->size += TRAILER_SIZE;
}

static bool fits_data(const struct trailer *trailer, size_t data_size)
{
	switch (trailer->kind) {
	case RMA_ACCESS:
		return trailer->number <= DCONN_MAX_MESSAGE &&
		       data_size == (trailer->mode == MODE_WRITE ? trailer->number : 0);
	case RMA_RESULT: /* only the access knows its size */
		return true;
	case RMA_KEY:
		return data_size <= DCONN_MAX_KEY;
	default:
		return data_size == 0;
	}
}

bool trailer_decode(const struct dconn_blob *message, struct trailer *trailer, size_t *data_size)
{
	const uint8_t *at;

	if (message->size < TRAILER_SIZE)
		return false;
	*data_size = message->size - TRAILER_SIZE;
	at = message->bytes + *data_size;
	if (at[AT_KIND] >= RMA_KINDS || at[AT_MODE] >= MODES)
		return false;
	*trailer = (struct trailer){ .kind = at[AT_KIND],
				     .mode = at[AT_MODE],
				     .refused = at[AT_REFUSED] != 0,
				     .background = at[AT_BACKGROUND] != 0,
				     .status = status_from_wire(at[AT_STATUS]),
				     .ticket = load_u64(at + AT_TICKET),
				     .offset = load_u64(at + AT_OFFSET),
				     .number = load_u64(at + AT_NUMBER) };
	memcpy(&trailer->region, at + AT_REGION, sizeof(trailer->region));
	return fits_data(trailer, *data_size);
}
