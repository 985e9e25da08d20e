/*
 * One entry a node, each with its own lock.
 *
 * Any thread may queue a message, and write it to a link that is up. Only the progress thread
 * changes the wire-up, the route, the link or the proofs, so it may read those without the lock.
 */
#ifndef DCONN_LIB_PEER_PEER_H
#define DCONN_LIB_PEER_PEER_H

#include <dconn/memory.h>

#include "lib/backend/route.h"
#include "lib/core/instance.h"
#include "lib/peer/stream.h"
#include "lib/wireup/wireup.h"

enum peer_command {
	COMMAND_CONNECT = 1 << 0,
	COMMAND_DISCONNECT = 1 << 1,
	COMMAND_GONE = 1 << 2,
};

/* What has failed with this peer so far. progress/fallback.c keeps it. */
struct fallback {
	route_set ruled_out, turned;
	route_set told;              /* what was ruled out when the caller was last told */
	struct dconn_error *reasons; /* owned; NULL until something fails */
	char *peer_reason; /* owned; why the peer last closed a link that we had to remake */
};

/* The timer that finds a silent link. progress/silence.c keeps it. */
struct silence {
	struct event *tick;
	bool ticking; /* under the peer's lock */

	/* The progress thread's alone. */
	uint64_t attempt, confirmed; /* as they stood when the count began */
	unsigned seconds;
	bool checked, answered, hurried;
};

/* The reads of the peer's heartbeat counter. heartbeat/poller.c keeps it. */
struct poller {
	struct dconn_handle counter;
	bool has_counter, asking, reading;
	uint64_t incoming, value;
	uint64_t moves; /* how many reads saw a new value */
};

struct peer {
	struct dconn *dc;
	dconn_node node;
	struct event *wake; /* has the progress thread act on `commands`, and on the pool's work */
	atomic_bool gone;   /* dconn_peer_gone() has named it */

	pthread_mutex_t lock;
	struct wireup wireup;
	struct route *route; /* of the latest attempt, and so of the link */
	struct dconn_link *link;
	struct proof our_proof, their_proof; /* for that link */
	struct stream stream;
	unsigned commands;
	const struct route *last_connected; /* NULL if there was never a connection */
	struct silence silence;

	/* The progress thread's alone. */
	struct event *tick; /* each second, while a connect is under way */
	unsigned seconds_left;
	struct fallback fallback;
	struct poller poller;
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
/* These three need the lock. */
void peer_post_command(struct peer *peer, enum peer_command command);
void peer_hang_up(struct peer *peer);
/* Starts the silence timer, if it is not running: a message or an access was given to the link. */
void peer_start_silence_timer(struct peer *peer);
/* Connects if background messages wait and no connect is under way. Progress thread, unlocked. */
void peer_push_background(struct peer *peer);

#endif
