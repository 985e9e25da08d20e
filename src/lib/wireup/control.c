#include "lib/wireup/control.h"

bool notice_send(struct dconn *dc, dconn_node to, const struct notice *notice)
{
	struct writer writer = { 0 };
	struct bytes bytes;

	write_u8(&writer, PROTOCOL_VERSION);
	write_u32(&writer, dc->options.self);
	write_u32(&writer, to);
	write_u32(&writer, notice->kind);
	write_u64(&writer, notice->ours);
	write_u64(&writer, notice->yours);
	write_u64(&writer, notice->number);
	write_text(&writer, notice->text);
	write_bytes(&writer, notice->bytes);
	bytes = writer_bytes(&writer);
	if (bytes.data)
		dc->options.on_sideband(dc->options.context, to, bytes.data, bytes.size);
	writer_free(&writer);
	return bytes.data != NULL;
}

bool notice_decode(const struct dconn *dc, struct bytes bytes, dconn_node *from,
		   struct notice *notice)
{
	struct reader reader = reader_of(bytes);
	uint8_t version = read_u8(&reader);
	dconn_node to;

	*from = read_u32(&reader);
	to = read_u32(&reader);
	notice->kind = read_below(&reader, NOTICE_KINDS);
	notice->ours = read_u64(&reader);
	notice->yours = read_u64(&reader);
	notice->number = read_u64(&reader);
	notice->text = read_text(&reader);
	notice->bytes = read_bytes(&reader);
	return reader_done(&reader) && version == PROTOCOL_VERSION && to == dc->options.self &&
	       *from < dc->options.nodes && *from != to &&
	       (notice->kind == NOTICE_REQUEST || notice->kind == NOTICE_RELAY) ==
		       (notice->bytes.size > 0) &&
	       (notice->kind != NOTICE_FAILED || notice->number < FAILURES);
}
