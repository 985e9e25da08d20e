/*
 * An instance of libdconn: the state that all layers share.
 *
 * Locks are taken in this order, and none is held during a callback of the user's:
 *
 *   1. the lock of the watches, or of the logs
 *   2. the lock of the groups, or of remote memory
 *   3. a peer's lock
 *   4. a backend's lock, or the pool's
 */
#ifndef DCONN_LIB_CORE_INSTANCE_H
#define DCONN_LIB_CORE_INSTANCE_H

#include <event2/event.h>
#include <pthread.h>

#include <dconn/backend.h>

#include "lib/core/frame.h"
#include "lib/core/options.h"

struct peer;

/*
 * How a lower layer tells the layers above it of an event, without including them. lib/hooks.c
 * fills the table in. Each runs on the progress thread, with no lock held.
 */
struct instance_hooks {
	/* The callbacks of a peer's libevent events. Their argument is the peer. */
	event_callback_fn on_wake, on_connect_tick, on_silence_tick;

	/* A message has come on one of the library's own channels. `payload` is not NULL. */
	void (*on_message)(struct peer *peer, enum channel channel, struct dconn_blob *payload);
	/* The peer has confirmed more of our messages. */
	void (*on_confirmed)(struct peer *peer);
	/* The silence timer has fired, and no message on a direct link awaits confirmation. */
	void (*on_idle)(struct peer *peer);
	/* The link was hung up. A new one may have replaced it already. */
	void (*on_link_lost)(struct peer *peer);
	/* The peer has become connected, is no longer connected, or has failed. */
	void (*on_link_changed)(struct peer *peer);
	/* The peer has failed for good. */
	void (*on_peer_failed)(struct peer *peer);
};

struct dconn {
	/* Fixed once dconn_open() returns. */
	struct dconn_options options; /* without `backends` and `backend_dir` */
	struct event_base *events;    /* the progress thread's loop */
	const struct instance_hooks *hooks;
	struct routes *routes;
	struct groups *groups;
	struct memory *memory;
	struct watches *watches;
	struct logs *logs;
	struct flush *flush;
	struct control_queue *control_queue;
	struct pool *pool;
	struct event *stop;
	pthread_t thread;

	/* By node. Each is made on first use, and kept until dconn_close(). */
	_Atomic(struct peer *) *peers;
	atomic_size_t offloaded_bytes; /* the total size of the payloads that the pool works on */
	/* The progress thread has ended. Only dconn_close() and its callbacks can see this true. */
	bool closing;
};

/* Starts the progress thread, which runs `events` until its loop is broken. */
bool instance_start_thread(struct dconn *dc, struct dconn_error *error);
/* Whether the caller runs on this instance's progress thread. */
bool instance_is_progress_thread(const struct dconn *dc);

#endif
