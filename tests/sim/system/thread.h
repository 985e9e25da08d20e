/*
 * Simulated threads: the library's own, and the programs that call it. One runs until it blocks.
 * A pause of its node holds it, and a crash ends a program wherever it stands.
 */
#ifndef DCONN_SIM_SYSTEM_THREAD_H
#define DCONN_SIM_SYSTEM_THREAD_H

#include "node.h"

struct thread {
	LIST_ENTRY(thread) of_node;
	struct node *node;
	unsigned number; /* within the node */
	struct fiber *fiber;
	void (*program)(void *argument);  /* one of these two is set */
	void *(*routine)(void *argument); /* the library's */
	void *argument;
	struct task wake;
	const void *condition; /* that it waits on */
	const char *awaited;   /* for a report, should it never end */
	sim_time clock_read_at;
	unsigned clock_reads; /* at that moment */
	bool ended;
};

/* NULL in the simulator's own code, and in the callbacks of an event loop. */
extern struct thread *running_thread;

/* It begins a moment later. */
struct thread *thread_create(struct node *node, void (*program)(void *), void *argument);
/* Returns on thread_wake(), or at `until`, which may be NEVER. */
void thread_block(sim_time until);
void thread_wake(struct thread *thread);
/* Runs it now, paused or not, until it blocks. */
void thread_resume(struct thread *thread);

/* Fails if a program of the node has not returned. */
void threads_check_ended(const struct node *node);
void threads_abandon_programs(struct node *node);
/* Once the instance is closed. */
void threads_release(struct node *node);

#endif
