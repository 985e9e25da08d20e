/*
 * A small fixed set of named threads, each with its own queue, which are fed in turn. A thread
 * starts with its first job, and sleeps while it has none.
 */
#ifndef DCONN_LIB_POOL_POOL_H
#define DCONN_LIB_POOL_POOL_H

#include <sys/queue.h>

#include <dconn/dconn.h>

#define POOL_MAX_THREADS 8

struct pool;

/* Part of its owner, who sets the callbacks. Both run on one thread of the pool, unlocked. */
struct pool_job {
	STAILQ_ENTRY(pool_job) in_order;
	/* False if it failed, which concerns its own `done` alone. */
	bool (*work)(struct pool_job *job);
	/* The pool has let go of the job, so this may free it, or submit it again. */
	void (*done)(struct pool_job *job, bool succeeded);
};

/* `threads` is brought within 1 and POOL_MAX_THREADS. NULL if out of memory. */
struct pool *pool_create(unsigned threads);
/*
 * Any thread. On DCONN_OK the job will run, exactly once. Otherwise it is still the caller's:
 * DCONN_ECANCELED once a shutdown has begun, DCONN_ESYSTEM if its thread would not start.
 */
dconn_status pool_submit(struct pool *pool, struct pool_job *job);
/* Refuses new jobs, and waits for the others. One thread at a time, and not from a job. */
void pool_shut_down(struct pool *pool);
/* Shuts down first, if need be. Accepts NULL. */
void pool_destroy(struct pool *pool);

#endif
