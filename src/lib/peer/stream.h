/*
 * The ordered, reliable stream of messages between this node and one peer. It survives any link.
 *
 * Messages are numbered from 0. The sender keeps each until the peer confirms it, and replays those
 * on a new link. The receiver drops duplicates, and holds a message that came early or is not yet
 * checked. Confirmations are piggybacked on messages that go the other way, so a separate receipt
 * is rare. The caller holds the peer's lock.
 */
#ifndef DCONN_LIB_PEER_STREAM_H
#define DCONN_LIB_PEER_STREAM_H

#include <sys/queue.h>

#include "lib/core/frame.h"

enum message_state {
	MESSAGE_NEW,       /* its checksum is yet to be computed, or checked */
	MESSAGE_OFFLOADED, /* the pool has it, until message_end_offload() */
	MESSAGE_ABANDONED, /* the pool has it, but its stream has dropped it */
	MESSAGE_READY,
};

struct message {
	TAILQ_ENTRY(message) by_number;
	uint64_t number;
	enum channel channel;
	enum message_state state;
	uint32_t checksum;
	struct dconn_blob *payload; /* a reference; NULL if empty */
};

TAILQ_HEAD(message_list, message);

struct stream {
	struct message_list unconfirmed;
	size_t unconfirmed_bytes;
	uint64_t confirmed; /* how many of ours the peer has */
	uint64_t needed;    /* `queued`, as of the last message that is not background */
	uint64_t loaded;    /* `queued`, as of the last message that is not a probe */
	uint64_t bypassed;  /* how many have gone by the sideband, or were confirmed before */
	uint64_t queued;    /* how many were ever queued */

	struct message_list early; /* not checked, or behind a gap */
	struct message_list ready; /* received, and not yet delivered */
	bool corrupt;              /* one of `early` had a bad checksum */
	/* how many of the peer's messages we have, checked and with no gap */
	uint64_t received;
	uint64_t reported; /* how many of those we have confirmed */
	size_t unreported_bytes;
	bool probed;
};

void stream_init(struct stream *stream);
/* Drops the messages in both directions, except those that are ready to be delivered. */
void stream_clear(struct stream *stream);
void stream_destroy(struct stream *stream);

bool stream_is_full(const struct stream *stream);
/* Whether a message is unconfirmed that is not background traffic. */
bool stream_is_pending(const struct stream *stream);
/* Whether any message other than a probe is unconfirmed, even a background one. */
bool stream_is_loaded(const struct stream *stream);
/* Takes a reference to `payload`. NULL if out of memory. */
struct message *stream_queue(struct stream *stream, enum channel channel,
			     struct dconn_blob *payload);
/* The peer has `count` of our messages. False if we knew that, or if it is out of range. */
bool stream_confirm(struct stream *stream, uint64_t count);

/*
 * Keeps a message, as *message, for stream_mark_checked(). *message is NULL if it was seen before.
 * False if out of memory, or far out of order.
 */
bool stream_hold(struct stream *stream, const struct frame *frame, struct dconn_blob *payload,
		 struct message **message);
/* Records whether a held message's checksum was good. True if stream_collect() now has work. */
bool stream_mark_checked(struct stream *stream, struct message *message, bool intact);
/* Both of those, for a message that needs no check. It replaces a copy that is still unchecked. */
void stream_take_intact(struct stream *stream, const struct frame *frame,
			struct dconn_blob *payload);
/*
 * Moves what can be delivered to `ready`. False if a message was corrupt: all that was held is then
 * dropped, and only a replay brings it again.
 */
bool stream_collect(struct stream *stream, struct message_list *ready);
bool stream_owes_receipt(const struct stream *stream);
/* Returns the count for `yours` in a frame that is about to be sent, and marks it as reported. */
uint64_t stream_report(struct stream *stream);

/* A message that the pool has is not freed yet, but marked as abandoned. */
void message_list_free(struct message_list *messages);
/* The pool has finished with it. False if the message was abandoned; it is then freed. */
bool message_end_offload(struct message *message);

#endif
