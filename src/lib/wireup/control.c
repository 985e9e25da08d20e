#include "lib/wireup/control.h"

/* Payload bytes in one piece. With the header, it must fit what dconn_sideband_input() accepts. */
#define PIECE_SIZE 65536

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

bool control_send_frame(struct dconn *dc, dconn_node to, enum control_kind kind,
			const uint8_t header[DCONN_HEADER_SIZE], const struct dconn_blob *payload)
{
	const struct bytes all = payload_bytes(payload);
	size_t offset = 0;
	bool is_sent;

	do {
		const size_t size = all.size - offset < PIECE_SIZE ? all.size - offset : PIECE_SIZE;
		struct control_msg piece = { kind, .ours = offset, .number = all.size, .text = "" };
		struct writer writer = { 0 };

		write_raw(&writer, header, DCONN_HEADER_SIZE);
		write_raw(&writer, all.data + offset, size);
		piece.bytes = writer_bytes(&writer);
		is_sent = piece.bytes.data && control_send(dc, to, &piece);
		writer_free(&writer);
		offset += size;
	} while (is_sent && offset < all.size);
	return is_sent;
}

enum assembly control_assemble(struct dconn_blob **payload, const struct control_msg *piece)
{
	const size_t offset = piece->ours, size = piece->bytes.size - DCONN_HEADER_SIZE;

	if (piece->number > DCONN_MAX_PAYLOAD || offset > piece->number ||
	    size > piece->number - offset)
		return ASSEMBLY_OPEN;
	if (!offset) {
		dconn_blob_release(*payload);
		*payload = piece->number ? dconn_blob_create(piece->number) : NULL;
		if (piece->number && !*payload)
			return ASSEMBLY_NO_MEMORY;
	}
	if (piece->number != (*payload ? (*payload)->size : 0))
		return ASSEMBLY_OPEN;
	if (size)
		memcpy((*payload)->bytes + offset, piece->bytes.data + DCONN_HEADER_SIZE, size);
	return offset + size == piece->number ? ASSEMBLY_WHOLE : ASSEMBLY_OPEN;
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
	       (msg->kind == CONTROL_REQUEST || msg->kind == CONTROL_RELAY ||
		msg->kind == CONTROL_BYPASS) == (msg->bytes.size > 0) &&
	       (msg->kind != CONTROL_FAILED || msg->number < FAILURES);
}
