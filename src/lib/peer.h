/*
 * One entry a node, each with its own lock.
 *
 * Any thread may queue a message, and write it to a link that is up. Only the progress thread
 * changes the wire-up, the route, the link or the proofs, so it may read those without the lock.
 */
#ifndef DCONN_LIB_PEER_H
#define DCONN_LIB_PEER_H

#include "lib/fallback.h"
#include "lib/instance.h"
#include "lib/silence.h"
#include "lib/stream.h"
#include "lib/watch/gauge.h"
#include "lib/wireup.h"

enum wish {
	WISH_CONNECT = 1 << 0,
	WISH_DISCONNECT = 1 << 1,
	WISH_GONE = 1 << 2,
};

struct peer {
	struct dconn *dc;
	dconn_node node;
	struct event *wake; /* has the progress thread act on `wishes`, and on the pool's work */
	atomic_bool gone;   /* dconn_peer_gone() has named it */

	pthread_mutex_t lock;
	struct wireup wireup;
	struct route *route; /* of the latest attempt, and so of the link */
	struct dconn_link *link;
	struct proof our_proof, their_proof; /* for that link */
	struct stream stream;
	unsigned wishes;
	const struct route *last_connected; /* NULL if there was never a connection */
	struct silence silence;

	/* The progress thread's alone. */
	struct event *tick; /* each second, while a connect is under way */
	unsigned seconds_left;
	struct fallback fallback;
	struct gauge gauge;
	bool disconnecting;  /* once the queue is empty */
	uint64_t flush_mark; /* the confirmed count that a flush waits for; 0 for none */
};

/* Whether `node` is a node of the instance, and not this one. */
bool peer_is_valid(const struct dconn *dc, dconn_node node);
/* For a valid node. NULL if its entry was never made. */
struct peer *peer_find(struct dconn *dc, dconn_node node);
/* For a valid node. Makes its entry on first use; NULL if out of memory. */
struct peer *peer_get(struct dconn *dc, dconn_node node);
/* The same for any node that a caller names. On DCONN_OK, *peer is its entry. */
dconn_status peer_look_up(struct dconn *dc, dconn_node node, struct peer **peer);
void peers_destroy(struct dconn *dc);
bool peer_has_failed(struct dconn *dc, dconn_node node);
/* These two need the lock. */
void peer_wish(struct peer *peer, enum wish wish);
void peer_hang_up(struct peer *peer);
/* Connects if background messages wait and no connect is under way. Progress thread, unlocked. */
void peer_push_background(struct peer *peer);
/* Goes on with what waited for the peer to confirm messages. Progress thread. */
void peer_on_confirmed(struct peer *peer);

/* The way out, in send.c. */

/* Holds `payload`, which must not change. Only CHANNEL_USER is subject to the queue's limit. */
dconn_status peer_send(struct dconn *dc, dconn_node node, enum channel channel,
		       struct dconn_blob *payload);
/* The same, for a payload whose checksum is known. */
dconn_status peer_send_summed(struct dconn *dc, dconn_node node, enum channel channel,
			      struct dconn_blob *payload, uint32_t checksum);
/*
 * Sends what was written, and frees the writer. False if out of memory, or if the peer
 * has failed.
 */
bool peer_send_written(struct peer *peer, enum channel channel, struct writer *writer);

/* These need the lock, and do nothing while there is no link. */
void peer_write_frame(struct peer *peer, struct frame frame, struct dconn_blob *payload);
void peer_write_receipt(struct peer *peer);
/* Writes all that is not confirmed to a link that has just come up. */
void peer_replay(struct peer *peer);

/* Asks the peer to confirm what it has. Progress thread, with the lock. */
void peer_probe(struct peer *peer);

/*
 * Gets each side to confirm what it has. Returns the count that the peer has yet to confirm up to,
 * or 0 if it has all. Progress thread.
 */
uint64_t peer_settle(struct peer *peer);

#endif
