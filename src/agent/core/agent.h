/*
 * The agent: one node's PMIx server, and its end of the direct connections.
 *
 * Three threads meet here. The main thread starts the server, and then talks to the head and the
 * monitor. libpmix's thread makes the upcalls, and sends from inside them. libdconn's thread brings
 * what the peers send. Upcalls carry no context, so each file keeps its own state, and its own
 * lock.
 *
 * The agent frees nothing at its end, since under Slurm it is killed with the last task.
 */
#ifndef DCONN_AGENT_CORE_AGENT_H
#define DCONN_AGENT_CORE_AGENT_H

#include <stdnoreturn.h>

#include "job/ending.h"
#include "job/job.h"

/* Fixed before a second thread starts. */
struct agent {
	struct job job;
	struct settings settings;
	struct event_base *events; /* the main thread's loop */
};

extern struct agent agent;

/* Returns `pointer`, unless it is NULL: the agent then dies of it, and the monitor says why. */
void *must(void *pointer) __attribute__((returns_nonnull));
/* The same for all that a writer holds. */
struct bytes must_write(struct writer *writer);

/* Runs a function on the main thread, `delay_ms` from now. Those with no delay keep their order. */
void agent_post(void (*run)(void *argument), void *argument, unsigned delay_ms);
/* Has the monitor end the step. For when the head cannot be told. Any thread. */
void agent_end_by_monitor(const struct ending *ending);
/* Ends the step over a fault at the start, and exits. The cause follows "NODE cannot ". */
noreturn void agent_cannot(const char *advice, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
