/*
 * The ofi backend, on one reliable datagram endpoint of libfabric.
 *
 * A small frame is one packet. For a large one the packet is an offer, and the receiver reads the
 * payload by RMA once it has admitted the header. Packets arrive in a fixed set of buffers.
 *
 * One lock guards libfabric and all our state. A sender posts on its own thread. The progress
 * thread takes the completions, and makes the upcalls after it has unlocked.
 */
#ifndef DCONN_OFI_TRANSPORT_H
#define DCONN_OFI_TRANSPORT_H

#include <pthread.h>

#include "fabric/address.h"
#include "slots.h"

/* A window's key is its place: address (8), key (8). */
#define WINDOW_KEY_SIZE 16

STAILQ_HEAD(arrivals, arrival);
TAILQ_HEAD(links, link);

struct dconn_transport {
	struct dconn_host *host;
	struct address own;
	struct writer own_writer; /* holds `own_bytes` */
	struct bytes own_bytes;
	struct event *readable; /* the wait descriptor; NULL if there is none */
	struct event *resume;   /* runs progress when the descriptor will not signal */

	pthread_mutex_t lock; /* guards the rest */
	struct fabric fabric;
	struct slots slots;
	struct slot_list unposted;      /* receive buffers that libfabric does not have */
	struct arrivals arrived;        /* whole frames */
	void *links;                    /* a tree of tsearch(), by the peer's id */
	struct links due;               /* those that can post again, or have something to report */
	struct links stalled;           /* those to retry at each wake-up */
	unsigned posted_reads;          /* on all links */
	unsigned posted_writes, offers; /* likewise */
	uint64_t active_us;             /* when a polled provider last had work */
	bool has_sent;                  /* since completions were last taken */
	bool awake;                     /* the progress thread will look again before it sleeps */
};

/* progress.c */

/* Joins the host's loop. Call progress_stop() even if it fails. */
bool progress_start(struct dconn_transport *transport, struct dconn_error *error);
void progress_stop(struct dconn_transport *transport);
/* Has the progress thread take a turn soon. Lock held. */
void progress_wake(struct dconn_transport *transport);
/* Call it after posting: a polled provider makes progress only while we poll. Lock held. */
void progress_on_posted(struct dconn_transport *transport);

/* inbox.c. Lock held, unless it says otherwise. */

/* Posts the receive buffers. */
bool inbox_open(struct dconn_transport *transport, struct dconn_error *error);
/* Posts again those that were used. */
void inbox_refill(struct dconn_transport *transport);
/* Queues a whole frame, and holds its payload. False if out of memory. */
bool inbox_add(struct dconn_transport *transport, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload);
/* Makes the received() upcalls that are due. Unlocks meanwhile. */
void inbox_deliver(struct dconn_transport *transport);

/* link.c. Lock held. */

/* Posts what waited, and reports what has ended. Unlocks for each upcall. */
void links_service(struct dconn_transport *transport);
/* After fabric_stop(). */
void links_free(struct dconn_transport *transport);

/*
 * transfer.c. Once every link is hung up. The tcp provider of libfabric 1.17 crashes if it is
 * closed with part of a read's answer in, so this gives the reads a moment to end.
 */
void transfers_drain(struct dconn_transport *transport);

/* Handlers of the table. */

struct dconn_link *link_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			     struct dconn_error *error);
void link_hang_up(struct dconn_link *base);
void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload);
void link_access(struct dconn_link *base, const struct dconn_access *access);
struct dconn_window *window_expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				   bool writable, struct dconn_key *key, struct dconn_error *error);
void window_withdraw(struct dconn_window *window);

#endif
