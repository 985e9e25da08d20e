/*
 * An instance of libdconn, as its parts see it.
 *
 * Locks are taken in this order: the watches' or the logs', the groups' or the memory's, a peer's,
 * a backend's or the pool's. None is held over a callback.
 */
#ifndef DCONN_LIB_INSTANCE_H
#define DCONN_LIB_INSTANCE_H

#include <pthread.h>

#include <dconn/backend.h>

#include "lib/options.h"
#include "lib/route.h"

struct dconn {
	/* Fixed once dconn_open() returns. */
	struct dconn_options options; /* without `backends` and `backend_dir` */
	struct event_base *events;    /* the progress thread's loop */
	struct groups *groups;
	struct memory *memory;
	struct watches *watches;
	struct logs *logs;
	struct flush *flush;
	struct notices *notices;
	struct pool *pool;
	struct event *stop;
	pthread_t thread;

	struct routes routes;
	/* Made on first use, and kept until dconn_close(). */
	_Atomic(struct peer *) *peers;
	atomic_size_t offloaded_bytes; /* of the payloads that the pool has */
	/* The progress thread has ended. Only dconn_close() and its callbacks can see this true. */
	bool closing;
};

/* Whether the caller runs on this instance's progress thread. */
bool instance_is_progress_thread(const struct dconn *dc);

#endif
