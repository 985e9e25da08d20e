/*
 * An instance of libdconn, as its parts see it.
 *
 * Locks are taken in this order: the groups', a peer's, a backend's. None is held over a callback.
 */
#ifndef DCONN_LIB_INSTANCE_H
#define DCONN_LIB_INSTANCE_H

#include <pthread.h>

#include <dconn/backend.h>

#include "lib/loader.h"
#include "lib/options.h"

struct dconn {
	/* Fixed once dconn_open() returns. */
	struct dconn_options options; /* without `backends` and `backend_dir` */
	struct dconn_host host;
	struct module module;
	struct dconn_transport *transport;
	struct groups *groups;
	struct flush *flush;
	struct notices *notices;
	struct event *stop;
	pthread_t thread;

	/* Made on first use, and kept until dconn_close(). */
	_Atomic(struct peer *) *peers;
	/* The progress thread has ended. Only dconn_close() and its callbacks can see this true. */
	bool closing;
};

#endif
