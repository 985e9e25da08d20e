/*
 * The exchange of a collective call, as an allgather among the nodes that have a participant. Any
 * thread, and nothing blocks.
 *
 * A fence that can never complete, because a rank has ended or a node is out of reach, is not
 * failed: each rank would then print an error of its own. It stays a wait, and the error manager
 * ends the step with one line. Only in a step that goes on does it fail, once the loss is decided.
 */
#ifndef DCONN_AGENT_COLL_FENCE_H
#define DCONN_AGENT_COLL_FENCE_H

#include "agent/codec/directives.h"
#include "agent/core/agent.h"
#include "job/rank_set.h"

/* The fences of one set of ranks with one purpose, which follow each other. Never freed. */
struct fence;

/* `parts` has the data of all nodes, joined in their order, and lasts for the call. */
typedef void fence_done_fn(void *context, pmix_status_t status, struct bytes parts);

void fences_init(struct agent *agent);
/* Takes the set. The purpose of PMIx_Fence is "". */
struct fence *fence_find(struct agent *agent, const char *purpose, struct rank_set ranks);
const struct rank_set *fence_ranks(const struct fence *fence);
uint32_t fence_node_count(const struct fence *fence);

/*
 * Call it once on each node, when the local ranks are in. Takes the data. Calls `done` once: on the
 * main thread if `on_main`, and else on any, perhaps before it returns.
 */
void fence_exchange(struct fence *fence, struct directives directives, struct writer *data,
		    bool on_main, fence_done_fn *done, void *context);
/*
 * In place of that, if the time limit has passed while local ranks were missing. The other nodes
 * then fail too. True if there are any: every later fence of these ranks then fails.
 */
bool fence_expire(struct fence *fence);

/*
 * Tells the head which fences have ended here. A rank that took part may then exit without being
 * missed by nodes where they have yet to end.
 */
void fences_report(struct agent *agent);
/* Fails the fences that need a rank that is lost. */
void fences_on_losses(struct agent *agent);

#endif
