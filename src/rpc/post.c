#include "rpc/post.h"

void letter_write(const struct letter *letter, struct writer *writer)
{
	write_u32(writer, letter->to.step);
	write_u32(writer, letter->to.node);
	write_u32(writer, letter->from.address.step);
	write_u32(writer, letter->from.address.node);
	write_u32(writer, letter->from.id);
	write_u32(writer, letter->kind);
	write_u32(writer, letter->status);
	if (letter->body.size)
		write_raw(writer, letter->body.data, letter->body.size);
}

struct letter letter_read(struct reader *reader)
{
	struct letter letter;

	letter.to.step = read_u32(reader);
	letter.to.node = read_u32(reader);
	letter.from.address.step = read_u32(reader);
	letter.from.address.node = read_u32(reader);
	letter.from.id = read_u32(reader);
	letter.kind = read_below(reader, POST_KINDS);
	letter.status = read_below(reader, POST_STATUSES);
	letter.body = reader->rest;
	reader->failed |= (letter.from.id || letter.kind == POST_REPLY) &&
			  (letter.to.step == POST_ALL || letter.to.node == POST_ALL);
	return letter;
}
