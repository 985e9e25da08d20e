/* The head, as its parts see it. All of it belongs to the head's thread. */
#ifndef DCONN_HEAD_STATE_H
#define DCONN_HEAD_STATE_H

#include <sys/queue.h>

#include "head/head.h"
#include "head/judge.h"
#include "head/report.h"
#include "step/channel.h"
#include "util/lobby.h"
#include "util/worker.h"

/* One connection to the head's port. */
struct caller {
	struct head *head;
	struct channel channel;
	struct guest guest;
	struct seat *seat; /* NULL until it has joined as an agent */
};

/* A message for an agent that has yet to join. */
struct letter {
	STAILQ_ENTRY(letter) in_order;
	dconn_node from;
	size_t size;
	uint8_t bytes[];
};

/* One for each node. */
struct seat {
	bool vouched; /* for `key`. A voucher is checked once: munge refuses a second look */
	struct key key;
	struct caller *agent;
	bool left; /* its agent has gone, or will never come */
	STAILQ_HEAD(, letter) letters;
};

struct head {
	const struct head_plan *plan;
	struct worker worker;
	struct lobby *lobby;
	struct key public_key, secret_key;
	uint8_t secret[DCONN_SECRET_SIZE];
	struct seat *seats;
	struct judge *judge;
	struct report report;

	struct event *review; /* of the evidence */
	enum verdict verdict; /* of the last review */
	unsigned reviews_held;
	struct event *notice; /* of nodes that are slow to start */
	bool noticed, warned;
	int status; /* of the ending; 0 while there is none */
};

/* head.c */

/* The judge has new evidence. */
void head_review_soon(struct head *head);
/* Only the first ending counts. */
void head_end(struct head *head, const struct ending *ending);

/* callers.c */

lobby_arrive_fn caller_arrive;
lobby_evict_fn caller_evict;
void caller_free(struct caller *caller);

/* seats.c */

dconn_node seat_node(const struct head *head, const struct seat *seat);
/* Does nothing unless the node's agent is connected. */
void seat_send_u32(struct seat *seat, enum sideband_type type, uint32_t value);
void seat_take(struct head *head, struct seat *seat, struct caller *agent);
void seat_leave(struct head *head, struct seat *seat);
/* Passes libdconn's bytes on, now or when the agent joins. False if out of memory. */
bool seat_route(struct head *head, dconn_node from, struct seat *to, struct bytes bytes);
void seat_clear(struct seat *seat);

#endif
