#include "agent/filter/repack.h"

#include <pmix.h>

#include "agent/agent.h"
#include "agent/filter/fixed_width.h"
#include "agent/packing.h"

/* A key and its value share one count, so the value is unpacked with that put over the key's end.
 */
static bool repack_pair(struct bytes *rest, struct writer *block)
{
	const uint8_t count = rest->data[0];
	pmix_value_t value = { 0 };
	char *key = NULL;
	bool is_read = packing_take(rest, &key, 1, PMIX_STRING) == PMIX_SUCCESS && key;

	if (is_read) {
		*rest = (struct bytes){ rest->data - 1, rest->size + 1 };
		*(uint8_t *)rest->data = count;
		is_read = packing_take(rest, &value, 1, PMIX_VALUE) == PMIX_SUCCESS;
	}
	if (is_read)
		fixed_width_write_key_value(block, key, &value);
	PMIX_VALUE_DESTRUCT(&value);
	free(key);
	return is_read;
}

/* A block has a rank, and then its values. */
static bool repack_block(struct bytes *blocks, struct writer *body)
{
	pmix_byte_object_t native = { 0 };
	struct writer block = { 0 };
	struct bytes rest;
	pmix_proc_t proc;
	bool is_read = packing_take(blocks, &native, 1, PMIX_BYTE_OBJECT) == PMIX_SUCCESS;

	rest = (struct bytes){ (const uint8_t *)native.bytes, native.size };
	is_read = is_read && packing_take(&rest, &proc, 1, PMIX_PROC) == PMIX_SUCCESS;
	if (is_read)
		fixed_width_write_proc(&block, &proc);
	while (is_read && rest.size)
		is_read = repack_pair(&rest, &block);
	fixed_width_write_block(body, must_write(&block));
	writer_free(&block);
	free(native.bytes);
	return is_read;
}

/* What follows a status begins with a count, whose first byte is 0 only in the client's encoding.
 */
bool repack_on_reply(const struct caller *caller, struct bytes body)
{
	struct message message = { reader_of(body), caller->client.encoding };
	struct bytes *blocks = &message.reader.rest;
	struct writer reply = { 0 };
	bool is_read = true;

	if (message.encoding != ENCODING_FIXED_WIDTH ||
	    message_read_status(&message) != PMIX_SUCCESS || message.reader.failed ||
	    !blocks->size || !blocks->data[0])
		return false;
	fixed_width_write_status(&reply, PMIX_SUCCESS);
	while (is_read && blocks->size)
		is_read = repack_block(blocks, &reply);
	if (is_read)
		connection_reply(caller, &reply);
	else
		connection_reply_status(caller, PMIX_ERR_UNPACK_FAILURE);
	writer_free(&reply);
	return true;
}
