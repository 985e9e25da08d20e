#include "agent/filter/message.h"

#include <pmix.h>

#include "agent/agent.h"
#include "agent/filter/fixed_width.h"
#include "agent/packing.h"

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

struct proc_list message_read_procs(struct message *message)
{
	const size_t count = read_length(message);
	const struct proc_list procs = { must(calloc(count + 1, sizeof(pmix_proc_t))), count };

	if (count)
		unpack(message, procs.items, count, PMIX_PROC);
	return procs;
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

void message_write(struct writer *body, const void *objects, size_t count, pmix_data_type_t type)
{
	body->failed |= packing_append(body, objects, count, type) != PMIX_SUCCESS;
}

void message_write_status(struct writer *body, enum encoding encoding, pmix_status_t status)
{
	if (encoding == ENCODING_FIXED_WIDTH)
		fixed_width_write_status(body, status);
	else
		message_write(body, &status, 1, PMIX_STATUS);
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

/* libpmix's struct for the pair is private. Packed, it is the two, less the value's count of 1. */
void message_write_key_value(struct writer *body, const char *key, const pmix_value_t *value)
{
	struct writer alone = { 0 };
	struct bytes packed;

	message_write(body, &key, 1, PMIX_STRING);
	message_write(&alone, value, 1, PMIX_VALUE);
	packed = must_write(&alone);
	write_raw(body, packed.data + 1, packed.size - 1);
	writer_free(&alone);
}
