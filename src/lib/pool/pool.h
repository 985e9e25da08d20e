/*
 * A small, fixed set of threads, each with its own queue. Jobs go to the queues round-robin. A
 * thread starts with its first job, and sleeps while it has none.
 */
#ifndef DCONN_LIB_POOL_POOL_H
#define DCONN_LIB_POOL_POOL_H

#include <sys/queue.h>

#include <dconn/dconn.h>

#define POOL_MAX_THREADS 8

struct pool;

/*
 * Embed it in your own struct, and set both callbacks. They run on one pool thread, with no lock.
 */
struct pool_job {
	STAILQ_ENTRY(pool_job) in_order;
	/* The result is only passed to `done`. */
	bool (*work)(struct pool_job *job);
	/* The pool no longer uses the job, so this may free it, or submit it again. */
	void (*done)(struct pool_job *job, bool succeeded);
};

/* `threads` is clamped to the range from 1 to POOL_MAX_THREADS. NULL if out of memory. */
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
