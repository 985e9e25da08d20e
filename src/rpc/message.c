#include "rpc/message.h"

void rpc_message_write(const struct rpc_message *message, struct writer *writer)
{
	const uint32_t fields[] = { htobe32(message->kind),
				    htobe32(message->to.step),
				    htobe32(message->to.node),
				    htobe32(message->from.address.step),
				    htobe32(message->from.address.node),
				    htobe32(message->from.id),
				    htobe32(message->status) };

	write_raw(writer, fields, sizeof(fields));
	write_text(writer, message->topic);
	write_raw(writer, message->body.data, message->body.size);
}

bool rpc_message_read(struct rpc_message *message, struct bytes bytes)
{
	struct reader reader = reader_of(bytes);

	message->kind = read_below(&reader, RPC_KINDS);
	message->to.step = read_u32(&reader);
	message->to.node = read_u32(&reader);
	message->from.address.step = read_u32(&reader);
	message->from.address.node = read_u32(&reader);
	message->from.id = read_u32(&reader);
	message->status = read_below(&reader, RPC_STATUSES);
	message->topic = read_text(&reader);
	message->body = reader.rest;
	if (message->kind == RPC_NOTIFICATION)
		return !reader.failed && !message->from.id;
	return !reader.failed && message->from.id && message->to.step != RPC_ALL &&
	       message->to.node != RPC_ALL;
}
