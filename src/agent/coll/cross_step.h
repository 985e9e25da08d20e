/* A barrier among ranks of several steps of the family: see head/services/barrier.h. Any thread. */
#ifndef DCONN_AGENT_COLL_CROSS_STEP_H
#define DCONN_AGENT_COLL_CROSS_STEP_H

#include "agent/codec/proc_list.h"
#include "agent/coll/fence.h"

/*
 * As fence_exchange() on the main thread, but no rank's data travels: ranks fetch it on demand
 * instead. `done` gets the token of one node, the same on all. With an `error`, the barrier
 * fails on all nodes.
 */
void cross_step_barrier(struct agent *agent, const char *purpose, struct proc_list procs,
			struct directives directives, pmix_status_t error, uint64_t token,
			fence_done_fn *done, void *context);
/* TOPIC_CONFIRM. */
agent_service_fn cross_step_confirm;

#endif
