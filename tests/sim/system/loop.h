/*
 * The event loop of a node's progress thread, in the place of libevent's.
 *
 * That thread stays blocked while the loop runs, and the callbacks run on the simulator's stack,
 * which spares two switches for each.
 */
#ifndef DCONN_SIM_SYSTEM_LOOP_H
#define DCONN_SIM_SYSTEM_LOOP_H

#include "node.h"

/* Work for a loop. Part of its owner, who sets `run`. */
struct chore {
	void (*run)(struct chore *chore);
	TAILQ_ENTRY(chore) in_order;
	bool is_ready;
};

/* Of all loops, so far. */
extern uint64_t loop_chores_run;

/*
 * From a task. The chore runs after those that are ready, and perhaps before this returns. It runs
 * exactly once, also if the node crashes first.
 */
void loop_post(struct event_base *loop, struct chore *chore);
/* Runs the first chore now, paused or not. False if there is none. */
bool loop_run_one(struct event_base *loop);

#endif
