/*
 * The handler table between libdconn and a backend, for backend authors.
 *
 * A backend is a shared object, NAME.so, that exports `dconn_backend`. It moves frames: a header of
 * fixed size, which it need not understand, and an optional payload. Authentication, order,
 * retransmission and time limits are libdconn's. Only the first frame sent on a two-sided link must
 * arrive first.
 *
 * Threads: send() may come from any thread, but never beside another call on the same link. open()
 * and close() run while the progress thread does not. All else, in both directions, runs on the
 * progress thread. A backend makes no upcall from inside one of its handlers, nor while it holds a
 * lock that a handler takes; an upcall may call handlers. No handler but open() and close() blocks.
 */
#ifndef DCONN_BACKEND_H
#define DCONN_BACKEND_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include <dconn/dconn.h>

/* Both tables grow at their end, and this number with them. */
#define DCONN_BACKEND_VERSION 1

#define DCONN_HEADER_SIZE 40
#define DCONN_MAX_ADDRESS 65536
/* The largest payload: a message, and room for what a collective adds to it. */
#define DCONN_MAX_PAYLOAD (DCONN_MAX_MESSAGE + (UINT32_C(8) << 20))
#define DCONN_NO_NODE UINT32_MAX

struct event_base;
struct dconn_transport; /* the backend's own state */

/* A payload, shared by count. Its bytes do not change once a second reference exists. */
struct dconn_blob {
	atomic_size_t references;
	size_t size;
	uint8_t bytes[];
};

/* `size` is at most DCONN_MAX_PAYLOAD. NULL if out of memory. */
static inline struct dconn_blob *dconn_blob_create(size_t size)
{
	struct dconn_blob *blob = malloc(sizeof(*blob) + size);

	if (blob) {
		atomic_init(&blob->references, 1);
		blob->size = size;
	}
	return blob;
}

/* Accepts NULL. */
static inline struct dconn_blob *dconn_blob_hold(struct dconn_blob *blob)
{
	if (blob)
		atomic_fetch_add(&blob->references, 1);
	return blob;
}

/* Accepts NULL. */
static inline void dconn_blob_release(struct dconn_blob *blob)
{
	if (blob && atomic_fetch_sub(&blob->references, 1) == 1)
		free(blob);
}

/* The part of a link that libdconn sees. The backend embeds it in a struct of its own. */
struct dconn_link {
	/* The backend starts it as DCONN_NO_NODE. libdconn sets it when it takes the link. */
	dconn_node node;
};

/* What libdconn gives a backend. It outlives the transport. */
struct dconn_host {
	struct event_base *events; /* the progress thread's loop; safe to use from any thread */
	uint32_t nodes;
	const char *address;            /* see dconn_options_set_address(); NULL if not set */
	bool loopback_only;             /* that address is a loopback address */
	uint16_t first_port, last_port; /* both 0 for any port */

	/*
	 * Whether a header proves that its sender holds the secret. Spend no memory on a payload
	 * before it does. This upcall alone may be made under the backend's locks.
	 */
	bool (*admits)(struct dconn_host *host, const uint8_t header[DCONN_HEADER_SIZE]);
	/*
	 * A whole frame arrived. `link` is NULL for a one-sided backend, and `payload` NULL if it
	 * is empty; the backend keeps its own reference. False: the frame does not belong on this
	 * link, so treat the link as dropped.
	 */
	bool (*received)(struct dconn_host *host, struct dconn_link *link,
			 const uint8_t header[DCONN_HEADER_SIZE], struct dconn_blob *payload);
	/*
	 * A link that libdconn has taken is of no more use; it calls hang_up() before it returns. A
	 * link that it has not taken, the backend frees in silence. `reached` is false if the peer
	 * could not be reached at all, so that another attempt is pointless. `why` is a few words:
	 * the address tried, and the system's reason.
	 */
	void (*dropped)(struct dconn_host *host, struct dconn_link *link, bool reached,
			const char *why);
};

enum dconn_progress_type {
	DCONN_PROGRESS_SOFTWARE, /* the event loop moves the bytes */
	DCONN_PROGRESS_HARDWARE, /* the transport moves them, and wakes the loop by a descriptor */
};

enum dconn_connect_type {
	DCONN_CONNECT_TWO_SIDED, /* one node dials, the other accepts; the link goes both ways */
	DCONN_CONNECT_ONE_SIDED, /* each node dials; a link only sends */
};

enum dconn_capability {
	DCONN_CAN_MESSAGE = 1 << 0, /* frames up to DCONN_MAX_PAYLOAD; required */
};

struct dconn_backend {
	uint32_t version; /* DCONN_BACKEND_VERSION */
	const char *name; /* as in the file's name */
	enum dconn_progress_type progress;
	enum dconn_connect_type connect;
	uint64_t capabilities;

	/* Gets ready to be dialled. Must not spin while idle. NULL on failure. */
	struct dconn_transport *(*open)(struct dconn_host *host, struct dconn_error *error);
	/* Every link that libdconn took has been hung up. */
	void (*close)(struct dconn_transport *transport);
	/* What a peer's dial() needs: 1 to DCONN_MAX_ADDRESS bytes, owned by the transport. */
	const uint8_t *(*address)(const struct dconn_transport *transport, size_t *size);
	/* Starts to connect. The link takes frames at once. NULL on failure. */
	struct dconn_link *(*dial)(struct dconn_transport *transport, const uint8_t *address,
				   size_t size, struct dconn_error *error);
	/* Copies the header and holds `payload`, which may be NULL. A failure goes to dropped(). */
	void (*send)(struct dconn_link *link, const uint8_t header[DCONN_HEADER_SIZE],
		     struct dconn_blob *payload);
	/* Frees the link, and may discard what is not yet sent. No upcall names it afterwards. */
	void (*hang_up)(struct dconn_link *link);
};

extern const struct dconn_backend dconn_backend;

#endif
