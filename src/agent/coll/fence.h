/*
 * The exchange of a collective call, among the nodes that have a participant. Any
 * thread, and nothing blocks.
 *
 * The fences of one purpose and set of ranks follow each other, and a node's Nth meets the Nth of
 * the others. So one that times out does so on every node, and the next is not affected.
 *
 * A fence that can never complete, because a rank has ended or a node is out of reach, is not
 * failed: each rank would then print an error of its own. It stays a wait, and the error manager
 * ends the step with one line. Only in a step that goes on does it fail, once the loss is decided.
 * A time limit is kept all the same.
 */
#ifndef DCONN_AGENT_COLL_FENCE_H
#define DCONN_AGENT_COLL_FENCE_H

#include "agent/codec/directives.h"
#include "agent/core/agent.h"
#include "job/rank_set.h"

/* One node's part in one call. */
struct fence;

/* `parts` has the data of all nodes, joined in their order, and lasts for the call. */
typedef void fence_done_fn(void *context, pmix_status_t status, struct bytes parts);

void fences_init(struct agent *agent);
/* `review` runs on the main thread whenever fence_is_missed() may have become true for a fence. */
void fences_on_missed(struct agent *agent, void (*review)(void *unused));

/*
 * Takes the next place among the fences of this purpose, which is "" for PMIx_Fence, and of these
 * ranks, which it takes. The caller has the fence until it calls fence_exchange() or
 * fence_expire().
 */
struct fence *fence_open(struct agent *agent, const char *purpose, struct rank_set ranks);
const struct rank_set *fence_ranks(const struct fence *fence);
uint32_t fence_node_count(const struct fence *fence);
/* Whether it has timed out on another node. */
bool fence_is_missed(const struct fence *fence);

/*
 * Call it once on each node, when the local ranks are in. Takes the data. Calls `done` once: on the
 * main thread if `on_main`, and else on any, perhaps before it returns.
 */
void fence_exchange(struct fence *fence, struct directives directives, struct writer *data,
		    bool on_main, fence_done_fn *done, void *context);
/* In place of that, if it has timed out while local ranks were missing. Calls nothing back. */
void fence_expire(struct fence *fence);

/*
 * Tells the head which fences have ended here. A rank that took part may then exit without being
 * missed by nodes where they have yet to end.
 */
void fences_report(struct agent *agent);
/* Fails the fences that need a rank that is lost. */
void fences_on_losses(struct agent *agent);

#endif
