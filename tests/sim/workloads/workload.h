/* Programs that use the library by its public API, and check what it promises. */
#ifndef DCONN_SIM_WORKLOADS_WORKLOAD_H
#define DCONN_SIM_WORKLOADS_WORKLOAD_H

#include "scene.h"

struct workload {
	/* Creates its threads. A run fails if one of them, on a node that lives, never returns. */
	void (*start)(void);
	/* Optional. Once nothing more will happen, and before the nodes are closed. */
	void (*check)(void);
};

extern const struct workload messages_workload, groups_workload, exchanges_workload,
	barriers_workload, memory_workload, watch_workload, log_workload;

/* These are for a program's thread. */

/* Waits a moment, or so long that this many steps fill the time of the faults. */
void program_dawdle(unsigned steps);
void program_sleep_until(sim_time end, const char *awaited);
/* 0, for no limit, or some rounds. */
unsigned random_timeout_ms(void);

/* A call of the library that ends with a callback. */
struct call {
	struct thread *waiter;
	bool ended;
	dconn_status status;
};

/* Before the call. */
void call_begin(struct call *call);
/* A dconn_done_fn, whose context is the call. */
void call_end(void *context, dconn_status status);
/* Takes what the call returned. Gives that if it is an error, and else what `done` got. */
dconn_status call_await(struct call *call, dconn_status returned, const char *awaited);
/* Once all nodes are closed: fails if a `done` never came. */
void calls_check_ended(void);

/* Fails unless a collective among these members had cause to end with this error. */
void check_failure_has_cause(const char *name, dconn_status status, struct members members,
			     unsigned timeout_ms);

#endif
