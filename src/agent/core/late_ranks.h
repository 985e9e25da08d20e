/*
 * The local ranks that have not called PMIx_Init, for the notice of errmgr/slow_start.h. A
 * collective call becomes a wait only once all of a node's ranks are in it, so the head hears from
 * here of one that such a rank holds up. Any thread.
 */
#ifndef DCONN_AGENT_CORE_LATE_RANKS_H
#define DCONN_AGENT_CORE_LATE_RANKS_H

#include "agent/core/agent.h"
#include "job/rank_set.h"

void late_ranks_init(struct agent *agent);
/* A local rank has begun a call that needs these ranks. */
void late_ranks_on_call(struct agent *agent, const struct rank_set *needed);
/* No call waits for one any more: it has timed out, or has all of its local ranks. */
void late_ranks_on_call_over(struct agent *agent, const struct rank_set *needed);
/* Names them to the head. False, with nothing sent, if there are none. */
bool late_ranks_report(struct agent *agent);

#endif
