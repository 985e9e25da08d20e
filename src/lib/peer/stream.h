/*
 * The messages between this node and one peer, which outlast any link.
 *
 * Messages are numbered from 0. The sender keeps each until the peer confirms it, and a new link
 * replays those. The receiver drops what it has seen, and holds what came early or is not yet
 * checked. Confirmations ride on the messages that go the other way, so a receipt of its own is
 * rare. The caller locks.
 */
#ifndef DCONN_LIB_PEER_STREAM_H
#define DCONN_LIB_PEER_STREAM_H

#include <sys/queue.h>

#include "lib/core/frame.h"

enum message_state {
	MESSAGE_NEW,       /* its checksum is yet to be computed, or checked */
	MESSAGE_OFFLOADED, /* to the pool, until message_end_offload() */
	MESSAGE_ABANDONED, /* lent, and dropped by its stream since */
	MESSAGE_READY,
};

struct message {
	TAILQ_ENTRY(message) by_number;
	uint64_t number;
	enum channel channel;
	enum message_state state;
	uint32_t checksum;
	struct dconn_blob *payload; /* held; NULL if empty */
};

TAILQ_HEAD(message_list, message);

struct stream {
	struct message_list unconfirmed;
	size_t unconfirmed_bytes;
	uint64_t confirmed; /* how many of ours the peer has */
	uint64_t needed;    /* how many it must have: background at the end does not count */
	uint64_t loaded;    /* how many were queued, but for probes at the end */
	uint64_t queued;    /* how many were ever queued */

	struct message_list early; /* not checked, or behind a gap */
	struct message_list ready; /* received, and not yet delivered */
	bool corrupt;              /* one of `early` had a bad checksum */
	uint64_t received;         /* how many of the peer's we have, checked and with no gap */
	uint64_t reported;         /* how many of those it was told of */
	size_t unreported_bytes;
	bool probed;
};

void stream_init(struct stream *stream);
/* Drops every message, in both directions, but those that count as received. */
void stream_clear(struct stream *stream);
void stream_destroy(struct stream *stream);

bool stream_is_full(const struct stream *stream);
bool stream_is_pending(const struct stream *stream);
/* As stream_is_pending(), but of the background only probes are left out. */
bool stream_is_loaded(const struct stream *stream);
/* Holds `payload`. NULL if out of memory. */
struct message *stream_queue(struct stream *stream, enum channel channel,
			     struct dconn_blob *payload);
/* Whether `count` was news. A count that is out of range is none. */
bool stream_confirm(struct stream *stream, uint64_t count);

/*
 * Keeps a message, as *message, for stream_mark_checked(). *message is NULL if it was seen before.
 * False if out of memory, or far out of order.
 */
bool stream_hold(struct stream *stream, const struct frame *frame, struct dconn_blob *payload,
		 struct message **message);
/* Takes the verdict on a held message. Returns whether it has given stream_collect() news. */
bool stream_mark_checked(struct stream *stream, struct message *message, bool intact);
/*
 * Moves what can be delivered to `ready`. False if a message was corrupt: all that was held is then
 * dropped, and only a replay brings it again.
 */
bool stream_collect(struct stream *stream, struct message_list *ready);
bool stream_owes_receipt(const struct stream *stream);
/* The count for the `yours` of a frame that is about to be sent. */
uint64_t stream_report(struct stream *stream);

/* A message that is lent lives on, as abandoned. */
void message_list_free(struct message_list *messages);
/* Ends a loan. False if the message was abandoned, and is now freed. */
bool message_end_offload(struct message *message);

#endif
