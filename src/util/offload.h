/* Keeps blocking calls off an event loop: they run on another thread, one at a time, in order. */
#ifndef DCONN_UTIL_OFFLOAD_H
#define DCONN_UTIL_OFFLOAD_H

#include <semaphore.h>
#include <sys/queue.h>

#include "util/thread.h"

struct event_base;

/* Part of its owner, who sets the two functions, and keeps it until `done`. */
struct blocking_call {
	void (*run)(struct blocking_call *call);  /* on the other thread */
	void (*done)(struct blocking_call *call); /* on the loop's, afterwards */
	STAILQ_ENTRY(blocking_call) in_order;
};

/* A simulation sets only `submit`. */
struct offload {
	void (*submit)(struct offload *offload, struct blocking_call *call); /* the loop's thread */
	STAILQ_HEAD(, blocking_call) calls; /* the first is running */
	_Atomic(struct blocking_call *) running;
	pthread_t thread;
	sem_t wake;
	int done_fd;
	struct event *on_done;
};

/* The thread shares the descriptors of the caller. On failure there is nothing to close. */
bool offload_open(struct offload *offload, const char *name, struct dconn_error *error);
/* These two: the loop's thread. The second first waits for all calls, and runs their `done`. */
void offload_attach(struct offload *offload, struct event_base *events);
void offload_detach(struct offload *offload);
/* By the thread that opened it. */
void offload_close(struct offload *offload);

#endif
