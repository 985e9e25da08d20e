/* How far each local rank has got, which the monitor and the head must know. Any thread. */
#ifndef DCONN_AGENT_CORE_RANKS_H
#define DCONN_AGENT_CORE_RANKS_H

#include <dconn/dconn.h>

#include "job/rank_set.h"
#include "rpc/sideband.h"

void ranks_init(void);

/* These three ignore a rank that is not local. */
void ranks_on_init(uint32_t number, enum protocol protocol);
/* Returns whether no rank is active any more. */
bool ranks_on_finalize(uint32_t number);
void ranks_on_connection_lost(uint32_t number);
/*
 * For the last rank to finalize, which must be held since the agent dies with it. Calls `done`, on
 * any thread, once all that we sent has arrived.
 */
void ranks_flush(dconn_done_fn *done, void *context);
/*
 * Ends the step. A PMIx rank should get no answer, so that no exit of its own blurs the cause. A
 * PMI rank waits for none, and gets time to exit.
 */
void ranks_on_abort(uint32_t number, int status, const char *message);

/* Main thread. Takes the monitor's news of ended tasks, and exits when the monitor closes. */
void ranks_read_notes(void);
/* Whether it has ever called Init, and whether its last call was Finalize. */
bool ranks_has_started(uint32_t number);
bool ranks_has_finalized(uint32_t number);
/* Whether no local rank is between Init and Finalize. */
bool ranks_are_idle(void);
bool ranks_has_ended(uint32_t number);
/* Ended, after PMIx_Finalize. */
bool ranks_has_finished(uint32_t number);
/* Whether a local rank in the set has ended, or was lost. */
bool ranks_any_gone(const struct rank_set *set);
uint32_t ranks_count_gone(void);

#endif
