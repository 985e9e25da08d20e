/*
 * The losses that await a decision, and the decisions themselves.
 *
 * The head testifies to each loss, to the council: the agents of the first few nodes. Their leader
 * drafts the next decision and commits it to their log, and the head passes it on to all agents.
 * The head keeps the same docket, so that it can decide when the council has no majority.
 */
#ifndef DCONN_RPC_DOCKET_H
#define DCONN_RPC_DOCKET_H

#include <sys/queue.h>

#include "job/layout.h"
#include "util/wire.h"

/* So that a decision fits an entry of the log. */
#define LOSSES_PER_DECISION 160
#define MAX_COUNCIL 5

struct loss {
	bool is_node; /* else a rank */
	bool is_fatal;
	uint32_t id;
};

struct decision {
	uint32_t view; /* that it starts; the step begins in view 0 */
	uint32_t count;
	struct loss losses[LOSSES_PER_DECISION];
};

struct docket {
	uint32_t view;
	TAILQ_HEAD(, open_loss) open;
};

/* It sits on nodes 0 and up. 0 if the loss of one node would leave it no majority. */
uint32_t council_size(uint32_t node_count);

void docket_init(struct docket *docket);
void docket_clear(struct docket *docket);
/* False if out of memory. */
bool docket_add(struct docket *docket, struct loss loss);
/* The next decision: on the oldest losses. False if there is none. */
bool docket_draft(const struct docket *docket, struct decision *decision);
/* Strikes off the decision's losses. */
void docket_strike(struct docket *docket, const struct decision *decision);
/* The same, and moves to its view. False, with no change, unless that view is the next. */
bool docket_apply(struct docket *docket, const struct decision *decision);

bool decision_ends_step(const struct decision *decision);

/* The readers fail for a node or a rank that the layout lacks. */
void loss_write(struct loss loss, struct writer *writer);
struct loss loss_read(struct reader *reader, const struct layout *layout);
void decision_write(const struct decision *decision, struct writer *writer);
void decision_read(struct decision *decision, struct reader *reader, const struct layout *layout);

#endif
