#include "agent/pmix/compat/repack.h"

#include <pmix.h>

#include "agent/codec/entries.h"
#include "agent/codec/packing.h"
#include "agent/local/process.h"

/* A block has a rank, and then its values. */
static bool repack_block(struct bytes *blocks, struct writer *body)
{
	pmix_byte_object_t native = { 0 };
	struct writer entries = { 0 };
	struct message message = { .encoding = ENCODING_NATIVE };
	pmix_proc_t proc = { 0 };
	const bool is_read = packing_take(blocks, &native, 1, PMIX_BYTE_OBJECT) == PMIX_SUCCESS;

	message.reader.rest = (struct bytes){ (const uint8_t *)native.bytes, native.size };
	message.reader.failed =
		!is_read || packing_take(&message.reader.rest, &proc, 1, PMIX_PROC) != PMIX_SUCCESS;
	entries_add_packed(&entries, &message);
	entries_pack_block(body, ENCODING_FIXED_WIDTH, &proc, must_write(&entries));
	writer_free(&entries);
	free(native.bytes);
	return !message.reader.failed;
}

/* A count follows the status. If its first byte is 0, the reply is in the client's encoding. */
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
	message_write_status(&reply, ENCODING_FIXED_WIDTH, PMIX_SUCCESS);
	while (is_read && blocks->size)
		is_read = repack_block(blocks, &reply);
	if (is_read)
		connection_reply(caller, &reply);
	else
		connection_reply_status(caller, PMIX_ERR_UNPACK_FAILURE);
	writer_free(&reply);
	return true;
}
