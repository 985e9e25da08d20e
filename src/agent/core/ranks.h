/* How far each local rank has got, which the monitor and the head must know. Any thread. */
#ifndef DCONN_AGENT_CORE_RANKS_H
#define DCONN_AGENT_CORE_RANKS_H

#include "agent/core/agent.h"
#include "job/rank_set.h"

struct rank_state {
	enum rank_phase phase;
	enum protocol protocol;
	unsigned connections; /* a rank's forked child may have one of its own */
	bool has_ended;       /* its task */
};

void ranks_init(struct agent *agent);

/* These ignore a rank that is not local. The second returns whether no rank is active any more. */
void ranks_on_init(struct agent *agent, uint32_t number, enum protocol protocol);
bool ranks_on_disconnect(struct agent *agent, uint32_t number, enum rank_phase phase);
void ranks_on_task_ended(struct agent *agent, uint32_t number);
/* An active rank listens for losses. That is taken to last until no rank here is active. */
void ranks_on_listening(struct agent *agent);
/*
 * Reports a fault. A PMIx rank should get no answer, so that no exit of its own blurs the cause. A
 * PMI rank waits for none, and gets time to exit.
 */
void ranks_on_abort(struct agent *agent, uint32_t number, int status, const char *message);

/* All 0 for a rank that is not local. */
struct rank_state ranks_state(const struct agent *agent, uint32_t number);
struct progress ranks_progress(const struct agent *agent);
/* Whether a local rank in the set is gone: it has ended, or was lost. */
bool ranks_any_gone(const struct agent *agent, const struct rank_set *set);
uint32_t ranks_count_gone(const struct agent *agent);

#endif
