#include "agent/codec/message.h"

#include <pmix.h>
#include <pthread.h>

#include "agent/codec/fixed_width.h"
#include "agent/codec/packing.h"
#include "util/macros.h"
#include "util/must.h"

static void unpack(struct message *message, void *objects, size_t count, pmix_data_type_t type)
{
	if (message->reader.failed)
		return;
	if (message->encoding == ENCODING_FIXED_WIDTH)
		fixed_width_unpack(&message->reader, objects, count, type);
	else
		message->reader.failed =
			packing_take(&message->reader.rest, objects, count, type) != PMIX_SUCCESS;
}

const char *message_command_name(uint8_t command)
{
	/* In the order of their numbers. */
	static const char *const names[] = { "init",
					     "abort",
					     "commit",
					     "fence",
					     "get",
					     "finalize",
					     "publish",
					     "lookup",
					     "unpublish",
					     "spawn",
					     "connect",
					     "disconnect",
					     "notify",
					     "register events",
					     "deregister events",
					     "query",
					     "log",
					     "allocate",
					     "job control",
					     "monitor",
					     "get credential",
					     "validate credential",
					     "IOF pull",
					     "IOF push",
					     "group construct",
					     "group join",
					     "group invite",
					     "group leave",
					     "group destruct",
					     "IOF deregister",
					     "fabric register",
					     "fabric update",
					     "device distances",
					     "refresh" };

	return command < COUNT_OF(names) ? names[command] : "an unknown command";
}

uint8_t message_read_command(struct message *message)
{
	uint8_t command = 0;

	unpack(message, &command, 1, PMIX_COMMAND);
	return command;
}

pmix_status_t message_read_status(struct message *message)
{
	pmix_status_t status = 0;

	unpack(message, &status, 1, PMIX_STATUS);
	return status;
}

pmix_rank_t message_read_rank(struct message *message)
{
	pmix_rank_t rank = 0;

	unpack(message, &rank, 1, PMIX_PROC_RANK);
	return rank;
}

pmix_data_range_t message_read_range(struct message *message)
{
	pmix_data_range_t range = 0;

	unpack(message, &range, 1, PMIX_DATA_RANGE);
	return range;
}

time_t message_read_time(struct message *message)
{
	time_t time = 0;

	unpack(message, &time, 1, PMIX_TIME);
	return time;
}

pmix_scope_t message_read_scope(struct message *message)
{
	pmix_scope_t scope = 0;

	unpack(message, &scope, 1, PMIX_SCOPE);
	return scope;
}

char *message_read_text(struct message *message)
{
	char *text = NULL;

	unpack(message, &text, 1, PMIX_STRING);
	return text ? text : must(strdup(""));
}

/* Each item takes a byte at least. */
static size_t read_length(struct message *message)
{
	size_t length = 0;

	unpack(message, &length, 1, PMIX_SIZE);
	message->reader.failed |= length > message->reader.rest.size;
	return message->reader.failed ? 0 : length;
}

/* Each packing begins with its count of objects. This is the size of a count of 1. */
static size_t size_of_one(enum encoding encoding)
{
	return encoding == ENCODING_NATIVE ? 1 : sizeof(uint32_t);
}

/*
 * libpmix's structs for a buffer, and for a key with its value, are private. Their two parts share
 * one count, so the second is read with a copy of that put over the end of the first.
 */
static void repeat_count(struct message *message, const uint8_t *count)
{
	const size_t size = size_of_one(message->encoding);
	struct bytes *rest = &message->reader.rest;

	if (message->reader.failed)
		return;
	*rest = (struct bytes){ rest->data - size, rest->size + size };
	memmove((uint8_t *)rest->data, count, size);
}

struct message message_read_buffer(struct message *message)
{
	const uint8_t *count = message->reader.rest.data;
	struct bytes *rest = &message->reader.rest, inner;
	uint8_t type;

	unpack(message, &type, 1, PMIX_BYTE);
	repeat_count(message, count);
	inner.size = read_length(message);
	inner.data = rest->data;
	*rest = bytes_skip(*rest, inner.size);
	return (struct message){ reader_of(inner), message->encoding };
}

char *message_read_key_value(struct message *message, pmix_value_t *value)
{
	const uint8_t *count = message->reader.rest.data;
	char *key = message_read_text(message);

	repeat_count(message, count);
	unpack(message, value, 1, PMIX_VALUE);
	return key;
}

struct proc_list message_read_procs(struct message *message)
{
	const size_t count = read_length(message);
	const struct proc_list procs = { must(calloc(count + 1, sizeof(pmix_proc_t))), count };

	if (count)
		unpack(message, procs.items, count, PMIX_PROC);
	return procs;
}

pmix_status_t *message_read_statuses(struct message *message, size_t *count)
{
	pmix_status_t *statuses;

	*count = read_length(message);
	statuses = must(calloc(*count + 1, sizeof(*statuses)));
	if (*count)
		unpack(message, statuses, *count, PMIX_STATUS);
	return statuses;
}

struct info_array message_read_info(struct message *message)
{
	const size_t count = read_length(message);
	const struct info_array info = { must(calloc(count + 1, sizeof(pmix_info_t))), count };

	if (count)
		unpack(message, info.items, count, PMIX_INFO);
	return info;
}

struct info_array info_array_unpack(struct bytes packed)
{
	return message_read_info(&(struct message){ reader_of(packed), ENCODING_NATIVE });
}

void info_array_release(struct info_array *info)
{
	for (size_t i = 0; i < info->count; i++)
		PMIX_INFO_DESTRUCT(&info->items[i]);
	free(info->items);
	*info = (struct info_array){ 0 };
}

struct query_array message_read_queries(struct message *message)
{
	const size_t count = read_length(message);
	const struct query_array queries = { must(calloc(count + 1, sizeof(pmix_query_t))), count };

	if (count)
		unpack(message, queries.items, count, PMIX_QUERY);
	return queries;
}

void query_array_release(struct query_array *queries)
{
	for (size_t i = 0; i < queries->count; i++)
		PMIX_QUERY_DESTRUCT(&queries->items[i]);
	free(queries->items);
	*queries = (struct query_array){ 0 };
}

void message_write(struct writer *body, const void *objects, size_t count, pmix_data_type_t type)
{
	body->failed |= packing_append(body, objects, count, type) != PMIX_SUCCESS;
}

void message_write_as(struct writer *body, enum encoding encoding, const void *objects,
		      size_t count, pmix_data_type_t type)
{
	if (encoding == ENCODING_FIXED_WIDTH)
		fixed_width_pack(body, objects, count, type);
	else
		message_write(body, objects, count, type);
}

void message_write_status(struct writer *body, enum encoding encoding, pmix_status_t status)
{
	message_write_as(body, encoding, &status, 1, PMIX_STATUS);
}

static struct bytes successes[ENCODING_COUNT];

static void pack_successes(void)
{
	static struct writer bodies[ENCODING_COUNT];

	for (enum encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) {
		message_write_status(&bodies[encoding], encoding, PMIX_SUCCESS);
		successes[encoding] = must_write(&bodies[encoding]);
	}
}

struct bytes message_success(enum encoding encoding)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, pack_successes);
	return successes[encoding];
}

void message_write_key_value(struct writer *body, enum encoding encoding, const char *key,
			     struct bytes value)
{
	const size_t count_size = size_of_one(encoding);

	message_write_as(body, encoding, &key, 1, PMIX_STRING);
	write_raw(body, value.data + count_size, value.size - count_size);
}

void message_write_procs(struct writer *body, struct proc_list procs)
{
	message_write(body, &procs.count, 1, PMIX_SIZE);
	message_write(body, procs.items, procs.count, PMIX_PROC);
}

void message_write_info(struct writer *body, const pmix_info_t info[], size_t count)
{
	message_write(body, &count, 1, PMIX_SIZE);
	message_write(body, info, count, PMIX_INFO);
}
