/*
 * The header of a frame on a link, with sizes in bytes:
 *
 *   version (1)  kind (1)  channel (1)  zero (1)  from (4)  proof (16)  ours (8)  yours (8)
 *   checksum (4)
 *
 * The proof authenticates the sender. It is a hash of both node ids and both attempt numbers (see
 * wireup/wireup.h), keyed with the secret. So it is valid for one direction of one link, and does
 * not reveal the secret.
 */
#ifndef DCONN_LIB_CORE_FRAME_H
#define DCONN_LIB_CORE_FRAME_H

#include <dconn/backend.h>

#include "util/wire.h"

#define PROTOCOL_VERSION 1

enum frame_kind {
	FRAME_REPLY,   /* ours, yours: attempt numbers. If one-sided, the payload is our address */
	FRAME_ACK,     /* ours, yours: attempt numbers */
	FRAME_MESSAGE, /* ours: its number. yours: how many of your messages we have */
	FRAME_RECEIPT, /* yours: how many of your messages we have */
	FRAME_KINDS,
};

/*
 * Which part of the library a message is for.
 *
 * From CHANNEL_PROBE on, messages are background traffic. They stay in order and survive a broken
 * link like any other. But a flush does not wait for them, they do not cause a reconnect, and a
 * connect that fails with only such messages queued does not fail the peer.
 */
enum channel {
	CHANNEL_USER,
	CHANNEL_GROUP,
	CHANNEL_MEMORY,
	CHANNEL_PROBE, /* asks for a receipt; may carry a key for remote memory, or retract one */
	CHANNEL_BACKGROUND_MEMORY,
	CHANNEL_WATCH,
	CHANNEL_LOG,
	CHANNELS,
};

static inline bool channel_is_background(enum channel channel)
{
	return channel >= CHANNEL_PROBE;
}

struct proof {
	uint8_t bytes[16];
};

struct frame {
	enum frame_kind kind;
	enum channel channel;
	dconn_node from;
	struct proof proof;
	uint64_t ours, yours; /* from the sender's point of view; see enum frame_kind */
	uint32_t checksum;    /* of a message: the CRC32C of its payload */
};

void frame_encode(const struct frame *frame, uint8_t header[DCONN_HEADER_SIZE]);
bool frame_decode(const uint8_t header[DCONN_HEADER_SIZE], struct frame *frame);

/* Copies a caller's data into a new payload, which the caller releases. NULL if `size` is 0. */
dconn_status payload_copy(const void *data, size_t size, struct dconn_blob **payload);
/* Accepts NULL. The result's `data` is never NULL. */
struct bytes payload_bytes(const struct dconn_blob *payload);

struct proof proof_create(const uint8_t secret[DCONN_SECRET_SIZE], dconn_node from, dconn_node to,
			  uint64_t from_attempt, uint64_t to_attempt);
/* Compares in constant time. */
bool proof_equal(const struct proof *a, const struct proof *b);

#endif
