#include "lib/wireup/control.h"

bool control_send(struct dconn *dc, dconn_node to, const struct control_msg *msg)
{
	struct writer writer = { 0 };
	struct bytes bytes;

	write_u8(&writer, PROTOCOL_VERSION);
	write_u32(&writer, dc->options.self);
	write_u32(&writer, to);
	write_u32(&writer, msg->kind);
	write_u64(&writer, msg->ours);
	write_u64(&writer, msg->yours);
	write_u64(&writer, msg->number);
	write_text(&writer, msg->text);
	write_bytes(&writer, msg->bytes);
	bytes = writer_bytes(&writer);
	if (bytes.data)
		dc->options.on_sideband(dc->options.context, to, bytes.data, bytes.size);
	writer_free(&writer);
	return bytes.data != NULL;
}

bool control_decode(const struct dconn *dc, struct bytes bytes, dconn_node *from,
		    struct control_msg *msg)
{
	struct reader reader = reader_of(bytes);
	uint8_t version = read_u8(&reader);
	dconn_node to;

	*from = read_u32(&reader);
	to = read_u32(&reader);
	msg->kind = read_below(&reader, CONTROL_KINDS);
	msg->ours = read_u64(&reader);
	msg->yours = read_u64(&reader);
	msg->number = read_u64(&reader);
	msg->text = read_text(&reader);
	msg->bytes = read_bytes(&reader);
	return reader_done(&reader) && version == PROTOCOL_VERSION && to == dc->options.self &&
	       *from < dc->options.nodes && *from != to &&
	       (msg->kind == CONTROL_REQUEST || msg->kind == CONTROL_RELAY) ==
		       (msg->bytes.size > 0) &&
	       (msg->kind != CONTROL_FAILED || msg->number < FAILURES);
}
