/*
 * The table of peers: one entry for each node, with its own lock.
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

/* What any thread can ask the progress thread to do for a peer. */
enum peer_command {
	COMMAND_CONNECT = 1 << 0,
	COMMAND_DISCONNECT = 1 << 1,
	COMMAND_GONE = 1 << 2,
};

/* What has failed with this peer so far. progress/fallback.c keeps it. */
struct fallback {
	route_set ruled_out;         /* routes not to try again */
	route_set turned;            /* routes that are tried with the other node dialling */
	route_set told;              /* `ruled_out`, as of the last call of `on_fallback` */
	struct dconn_error *reasons; /* owned; NULL until something fails */
	char *peer_reason; /* owned; why the peer last closed a link that we had to remake */
};

/* The timer that finds a silent link. progress/silence.c keeps it. */
struct silence {
	struct event *tick;
	bool ticking; /* `tick` is scheduled; under the peer's lock */

	/* Only the progress thread uses these. */
	uint64_t attempt, confirmed; /* their values when `seconds` began to count */
	unsigned seconds;
	bool checked, answered; /* we have sent a CONTROL_CHECK; the peer's answer counts */
	bool is_overdue;        /* when we sent it, the link had been silent for too long */
};

/* The latest CONTROL_CHECK. progress/outage.c keeps it, on the progress thread. */
struct outage {
	bool is_asking; /* it is unanswered */
	uint64_t asked_ms;
	uint64_t attempt; /* ours, at that time */
	char *held_why;   /* owned; why that attempt has failed, if that waits for the answer */
	int held_failure; /* an enum failure */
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
	atomic_bool gone;   /* dconn_peer_gone() was called for it */

	pthread_mutex_t lock;
	struct wireup wireup;
	struct route *route; /* of the latest attempt, and so of the link */
	struct dconn_link *link;
	struct proof our_proof, their_proof; /* for the frames on `link` */
	struct stream stream;
	unsigned commands;
	const struct route *last_connected; /* NULL if there was never a connection */
	struct silence silence;

	/* Only the progress thread uses these. */
	struct event *tick; /* each second, while a connect is under way */
	unsigned seconds_left;
	struct fallback fallback;
	struct outage outage;
	struct poller poller;
	struct dconn_blob *bypassing; /* the payload that progress/bypass.c is putting together */
	bool disconnecting;           /* close the link once all messages are confirmed */
	uint64_t flush_mark;          /* the confirmed count that a flush waits for; 0 for none */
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
/*
 * Connects if background messages are queued and there is no link or attempt. Progress thread, with
 * no lock held.
 */
void peer_push_background(struct peer *peer);

#endif
