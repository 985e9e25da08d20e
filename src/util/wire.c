#include "util/wire.h"

#include <event2/buffer.h>

void write_raw(struct writer *writer, const void *data, size_t size)
{
	if (writer->failed || !size)
		return;
	if (!writer->buffer)
		writer->buffer = evbuffer_new();
	writer->failed = !writer->buffer || evbuffer_add(writer->buffer, data, size) != 0;
}

void write_moved(struct writer *writer, struct writer *from)
{
	if (from->buffer && !writer->buffer)
		writer->buffer = evbuffer_new();
	writer->failed |=
		from->failed ||
		(from->buffer &&
		 (!writer->buffer || evbuffer_add_buffer(writer->buffer, from->buffer) != 0));
	writer_free(from);
}

void write_u8(struct writer *writer, uint8_t value)
{
	write_raw(writer, &value, sizeof(value));
}

void write_u32(struct writer *writer, uint32_t value)
{
	value = htobe32(value);
	write_raw(writer, &value, sizeof(value));
}

void write_u64(struct writer *writer, uint64_t value)
{
	value = htobe64(value);
	write_raw(writer, &value, sizeof(value));
}

void write_bytes(struct writer *writer, struct bytes bytes)
{
	writer->failed |= bytes.size > UINT32_MAX;
	write_u32(writer, (uint32_t)bytes.size);
	write_raw(writer, bytes.data, bytes.size);
}

void write_text(struct writer *writer, const char *text)
{
	write_bytes(writer, (struct bytes){ (const uint8_t *)text, strlen(text) + 1 });
}

struct bytes writer_bytes(struct writer *writer)
{
	const uint8_t *data;

	if (writer->failed)
		return (struct bytes){ 0 };
	if (!writer->buffer)
		return (struct bytes){ (const uint8_t *)"", 0 };
	data = evbuffer_pullup(writer->buffer, -1);
	return (struct bytes){ data, data ? evbuffer_get_length(writer->buffer) : 0 };
}

size_t writer_size(const struct writer *writer)
{
	return writer->buffer ? evbuffer_get_length(writer->buffer) : 0;
}

void writer_free(struct writer *writer)
{
	if (writer->buffer)
		evbuffer_free(writer->buffer);
	*writer = (struct writer){ 0 };
}

struct reader reader_of(struct bytes input)
{
	return (struct reader){ .rest = input };
}

static struct bytes take(struct reader *reader, size_t size)
{
	struct bytes taken = { reader->rest.data, size };

	reader->failed |= size > reader->rest.size;
	if (reader->failed || !size)
		return (struct bytes){ 0 };
	reader->rest.data += size;
	reader->rest.size -= size;
	return taken;
}

void read_raw(struct reader *reader, void *data, size_t size)
{
	struct bytes taken = take(reader, size);

	if (taken.data)
		memcpy(data, taken.data, size);
	else
		memset(data, 0, size);
}

uint8_t read_u8(struct reader *reader)
{
	uint8_t value;

	read_raw(reader, &value, sizeof(value));
	return value;
}

uint32_t read_u32(struct reader *reader)
{
	uint32_t value;

	read_raw(reader, &value, sizeof(value));
	return be32toh(value);
}

uint32_t read_below(struct reader *reader, uint32_t limit)
{
	uint32_t value = read_u32(reader);

	reader->failed |= value >= limit;
	return reader->failed ? 0 : value;
}

uint32_t read_count(struct reader *reader, size_t item_size)
{
	uint32_t count = read_u32(reader);

	reader->failed |= count > reader->rest.size / item_size;
	return reader->failed ? 0 : count;
}

uint64_t read_u64(struct reader *reader)
{
	uint64_t value;

	read_raw(reader, &value, sizeof(value));
	return be64toh(value);
}

struct bytes read_bytes(struct reader *reader)
{
	return take(reader, read_u32(reader));
}

const char *read_text(struct reader *reader)
{
	struct bytes text = read_bytes(reader);

	reader->failed |= !text.size || text.data[text.size - 1] != '\0';
	return reader->failed ? "" : (const char *)text.data;
}

bool reader_done(const struct reader *reader)
{
	return !reader->failed && !reader->rest.size;
}
