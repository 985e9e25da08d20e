/*
 * Gathers a status up a tree of agents. Whoever asks a set of nodes splits it into parts, and asks
 * the first node of each, which does the same with the rest of its part and merges the replies.
 * Each level has less time than the one above, so a silent node costs only its own part.
 *
 * The messages take the agents' sessions, which the head relays, and never the mesh. On a broken
 * link of the mesh a message would cause a fallback, or make its peer unreachable for good.
 *
 * All of it runs on the endpoint's loop.
 */
#ifndef DCONN_STATUS_GATHER_H
#define DCONN_STATUS_GATHER_H

#include "rpc/rpc.h"
#include "status/status.h"

#define GATHER_FANOUT 32

enum status_want {
	WANT_STATES = 1 << 0,
	WANT_STACKS = 1 << 1,
	WANT_FULL_STACKS = 1 << 2, /* with the last: also the frames inside MPI */
};

struct status_question {
	uint32_t wants;
	uint32_t limit_ms;
};

void status_question_write(struct status_question question, struct writer *writer);
struct status_question status_question_read(struct reader *reader);

/* Part of its owner, who sets the first four. */
struct gather {
	struct rpc *rpc;
	const struct layout *layout;
	void (*done)(struct gather *gather); /* when the count below falls to 0 */
	uint32_t unfinished;                 /* 1 for the owner, and one for each open question */
	struct status status;                /* it is sorted by then */
};

/* Asks the nodes, in at most `fanout` parts. */
void gather_ask(struct gather *gather, const struct rank_set *nodes, uint32_t fanout,
		struct status_question question);
/* Counts one piece of work as finished. */
void gather_finish_one(struct gather *gather);

/* Adds a node's own ranks to the status, and then calls gather_finish_one(), now or in time. */
typedef void describe_fn(struct gather *gather, struct status_question question);

/* An agent's side of TOPIC_STATUS: a question, and the nodes of its part. Reply: a status. */
void gather_serve(struct rpc *rpc, const struct layout *layout, describe_fn *describe,
		  struct rpc_sender from, struct reader *body);

#endif
