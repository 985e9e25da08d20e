/* A barrier on remote memory: barrier.c sets it up, and barrier_wait.c runs it. */
#ifndef DCONN_LIB_COLL_BARRIER_H
#define DCONN_LIB_COLL_BARRIER_H

#include "lib/coll/schedule.h"
#include "lib/rma/counter.h"

struct dconn_barrier {
	LIST_ENTRY(dconn_barrier) live; /* under the memory's lock */
	struct memory *memory;
	struct dconn_barrier_handle handle;
	const struct counter *counters; /* ours; they outlast the barrier */
	uint32_t count, step_count;
	dconn_node *members;
	struct barrier_step *steps;
	struct place *targets; /* by step: the counter that it signals */
	bool linked;

	atomic_bool waiting;
	uint64_t epoch;   /* how many waits have begun */
	uint64_t spin_us; /* how long the next wait spins */
	dconn_status poison;
};

/* Destroys the barriers that remain, before memory_destroy(). Needs no lock. Accepts NULL. */
void barriers_destroy(struct memory *memory);

#endif
