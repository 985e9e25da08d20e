/*
 * The ucx backend: each frame is one UCP active message, with the frame's header as its header.
 *
 * One lock guards the worker and all that UCX's callbacks touch. The callbacks run under it, on any
 * thread that calls UCX, so they only queue frames and failures. The progress thread makes the
 * upcalls after it has unlocked.
 *
 * UCX copies every payload, because its zero-copy paths crash when a peer ends in
 * mid-transfer: 1.13 completes a tcp send twice, and 1.18 needs a registration cache that it may
 * not have. Both ends of a rendezvous name their buffer as a vector, which UCX does not register.
 */
#ifndef DCONN_UCX_TRANSPORT_H
#define DCONN_UCX_TRANSPORT_H

#include <pthread.h>
#include <sys/queue.h>

#include <dconn/backend.h>

#include "context.h"
#include "log.h"

#define FRAME_MESSAGE_ID 0
/* A window's key is its address (8), and then UCX's packed key. */
#define KEY_RKEY_AT 8

TAILQ_HEAD(arrivals, arrival);

struct dconn_transport {
	struct dconn_host *host;
	ucp_address_t *address;
	size_t address_size;
	bool has_fabric;
	struct event *readable;   /* the worker's event descriptor */
	struct event *resume;     /* runs progress when the descriptor will not signal */
	unsigned fruitless_wakes; /* in a row; progress thread only */

	pthread_mutex_t lock; /* guards the rest */
	struct context context;
	bool driving; /* the progress thread will call UCX again before it sleeps */
	LIST_HEAD(, link) links;
	TAILQ_HEAD(, link) due;   /* links that have connected or failed */
	struct arrivals fetching; /* frames whose payload is on its way */
	struct arrivals arrived;  /* whole frames */
};

static inline void transport_lock(struct dconn_transport *transport)
{
	pthread_mutex_lock(&transport->lock);
	log_capture_begin();
}

static inline void transport_unlock(struct dconn_transport *transport)
{
	log_capture_end();
	pthread_mutex_unlock(&transport->lock);
}

/* progress.c */

/* Joins the host's loop. Call progress_stop() even if it fails. */
bool progress_start(struct dconn_transport *transport, struct dconn_error *error);
void progress_stop(struct dconn_transport *transport);
/* Has the progress thread drive the worker soon. Any thread. */
void progress_wake(struct dconn_transport *transport);

/* link.c. The first two are handlers of the table. */

struct dconn_link *link_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			     struct dconn_error *error);
void link_hang_up(struct dconn_link *base);
/* Makes the progress thread report every link in use as dropped. Lock held. */
void links_drop_all(struct dconn_transport *transport, ucs_status_t status);
/* Sends what waited for a connection, and reports what ended. Progress thread; lock not held. */
void links_service(struct dconn_transport *transport);
/* Closes every endpoint, before the worker is destroyed. Lock held. */
void links_close(struct dconn_transport *transport);
/* Frees what the worker still held when it was destroyed. */
void links_free(struct dconn_transport *transport);

/* operation.c and window.c: handlers of the table. */

void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload);
void link_access(struct dconn_link *base, const struct dconn_access *access);
struct dconn_window *window_expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				   bool writable, struct dconn_key *key, struct dconn_error *error);
void window_withdraw(struct dconn_window *window);

/* inbox.c */

/* Lock held. */
bool inbox_open(struct dconn_transport *transport, struct dconn_error *error);
/* Makes the received() upcalls that are due. Progress thread; lock held, but released meanwhile. */
void inbox_deliver(struct dconn_transport *transport);
/* After the worker is destroyed. */
void inbox_free(struct dconn_transport *transport);

#endif
