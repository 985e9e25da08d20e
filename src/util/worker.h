/*
 * A thread with an event loop of its own, for use inside someone else's program. It needs no
 * locking in libevent, whose settings are global: other threads touch the loop only before the
 * start and after the stop.
 */
#ifndef DCONN_UTIL_WORKER_H
#define DCONN_UTIL_WORKER_H

#include "util/thread.h"

/* Starts as { 0 }. */
struct worker {
	struct event_base *events;
	struct event *stop;
	pthread_t thread;
	bool running;
};

/* As event_base_new(), which exits the process if descriptors run out. This sets errno instead. */
struct event_base *event_loop_create(void);

/* Whatever these two return, worker_free() cleans up. */
bool worker_init(struct worker *worker, struct dconn_error *error);
/* The host may fork at once. */
bool worker_start(struct worker *worker, const char *name, struct dconn_error *error);
/* Lets the loop handle what has already arrived, and waits for the thread. It may start again. */
void worker_stop(struct worker *worker);
/* After every other event of the loop has been freed. */
void worker_free(struct worker *worker);

#endif
