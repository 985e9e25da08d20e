/*
 * Numbers and byte strings on the wire, big-endian. A writer or reader remembers its first failure
 * and then does nothing, so a caller checks once, at the end.
 */
#ifndef DCONN_UTIL_WIRE_H
#define DCONN_UTIL_WIRE_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct evbuffer;

static inline void store_u32(uint8_t *at, uint32_t value)
{
	value = htobe32(value);
	memcpy(at, &value, sizeof(value));
}

static inline void store_u64(uint8_t *at, uint64_t value)
{
	value = htobe64(value);
	memcpy(at, &value, sizeof(value));
}

static inline uint32_t load_u32(const uint8_t *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return be32toh(value);
}

static inline uint64_t load_u64(const uint8_t *at)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return be64toh(value);
}

/* Bytes that someone else owns. */
struct bytes {
	const uint8_t *data;
	size_t size;
};

/* What follows the first `size` bytes, which must be there. */
static inline struct bytes bytes_skip(struct bytes bytes, size_t size)
{
	return (struct bytes){ bytes.data + size, bytes.size - size };
}

/* Starts as { 0 }. */
struct writer {
	struct evbuffer *buffer;
	bool failed;
};

void write_raw(struct writer *writer, const void *data, size_t size);
/* Moves all that `from` holds, without a copy, and frees it. */
void write_moved(struct writer *writer, struct writer *from);
void write_u8(struct writer *writer, uint8_t value);
void write_u32(struct writer *writer, uint32_t value);
void write_u64(struct writer *writer, uint64_t value);
/* These two put a length first. */
void write_bytes(struct writer *writer, struct bytes bytes);
void write_text(struct writer *writer, const char *text);
/* All that was written, until the next write or writer_free(). `data` is NULL after a failure. */
struct bytes writer_bytes(struct writer *writer);
size_t writer_size(const struct writer *writer);
void writer_free(struct writer *writer);

/* What it returns points into the input. After a failure: 0, an empty string, or no bytes. */
struct reader {
	struct bytes rest;
	bool failed;
};

struct reader reader_of(struct bytes input);
/* Copies `size` bytes; zeroes after a failure. */
void read_raw(struct reader *reader, void *data, size_t size);
uint8_t read_u8(struct reader *reader);
uint32_t read_u32(struct reader *reader);
/* Fails unless the number is less than `limit`. */
uint32_t read_below(struct reader *reader, uint32_t limit);
/* A count of items. Fails unless that many, of at least `item_size` bytes each, can follow. */
uint32_t read_count(struct reader *reader, size_t item_size);
uint64_t read_u64(struct reader *reader);
struct bytes read_bytes(struct reader *reader);
const char *read_text(struct reader *reader);
/* Whether all went well, and nothing is left. */
bool reader_done(const struct reader *reader);

#endif
