/*
 * The handler table between libdconn and a backend, for backend authors.
 *
 * A backend is a shared object, NAME.so, that exports `dconn_backend`. It moves frames: a header of
 * fixed size, which it need not understand, and an optional payload. Authentication, order,
 * retransmission and time limits are libdconn's. Only the first frame sent on a two-sided link must
 * arrive first.
 *
 * Threads: send() and access() may come from any thread, but never beside another call on the same
 * link. expose() and withdraw() may come from any thread, beside any other call. open() runs on the
 * progress thread or before it starts, and close() after it has ended. All else, in both
 * directions, runs on the progress thread. A backend makes no upcall from inside one of its
 * handlers, nor while it holds a lock that a handler takes; an upcall may call handlers. No handler
 * waits for a peer.
 */
#ifndef DCONN_BACKEND_H
#define DCONN_BACKEND_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include <dconn/dconn.h>

/* Both tables grow at their end, and this number with them. An older backend still loads. */
#define DCONN_BACKEND_VERSION 2

#define DCONN_HEADER_SIZE 44
#define DCONN_MAX_ADDRESS 65536
#define DCONN_MAX_KEY 1024
/* The largest payload: a message, and room for what a collective adds to it. */
#define DCONN_MAX_PAYLOAD (DCONN_MAX_MESSAGE + (UINT32_C(8) << 20))
#define DCONN_NO_NODE UINT32_MAX

struct event_base;
struct dconn_transport; /* the backend's own state */
struct dconn_window;    /* the backend's own: memory that peers can access */

/* A payload, shared by count. Only a read changes its bytes once a second reference exists. */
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

/* All that a peer needs to access a window. */
struct dconn_key {
	size_t size;
	uint8_t bytes[DCONN_MAX_KEY];
};

/* One read or write of a peer's window. libdconn has checked the bounds. */
struct dconn_access {
	uint64_t ticket; /* for accessed() */
	bool write;
	const struct dconn_key *key; /* from the peer's expose() */
	uint64_t offset;             /* in the window */
	struct dconn_blob *local; /* the source or the target; its size, never 0, is the length */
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

	const char *device; /* see dconn_options_set_device(); NULL if not set */
	/* A backend that can bypass sockets must do so: it opens no port, not even for a moment. */
	bool fabric_only;
	/*
	 * An access has ended. `done`: a write is in the peer's memory, or a read in ours. If not,
	 * libdconn repeats it by messages. A backend may also report a failure by dropped() alone.
	 */
	void (*accessed)(struct dconn_host *host, struct dconn_link *link, uint64_t ticket,
			 bool done);

	/* Since version 2. */
	const char *preferred_address; /* see dconn_options_set_preferred_address(); may be NULL */
	bool address_only; /* listen at `address` alone. True also with `loopback_only` */
	int traffic_class, service_level; /* see dconn_options_set_qos() */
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
	DCONN_CAN_ACCESS = 1 << 1,  /* expose(), withdraw() and access() */
	/* Once withdraw() returns, no access touches the window, not even one that had begun. */
	DCONN_CAN_REVOKE = 1 << 2,
	DCONN_CAN_BYPASS_SOCKETS = 1 << 3, /* it has a fabric, and no firewall stands in its way */
};

/* Rough figures, for the hardware that the backend is meant for. They only rank backends. */
struct dconn_costs {
	uint32_t setup_us; /* to load, open and make one link */
	uint32_t latency_ns;
	uint32_t megabytes_per_second;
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
	/* Starts to connect. The link takes frames at once. NULL if the address is out of reach. */
	struct dconn_link *(*dial)(struct dconn_transport *transport, const uint8_t *address,
				   size_t size, struct dconn_error *error);
	/* Copies the header and holds `payload`, which may be NULL. A failure goes to dropped(). */
	void (*send)(struct dconn_link *link, const uint8_t header[DCONN_HEADER_SIZE],
		     struct dconn_blob *payload);
	/* Frees the link, and may discard what is not yet sent. No upcall names it afterwards. */
	void (*hang_up)(struct dconn_link *link);

	struct dconn_costs costs;
	/* Optional: those of `capabilities` that hold with the devices that open() found. */
	uint64_t (*capabilities_here)(const struct dconn_transport *transport);

	/*
	 * Lets whoever holds *key read the memory, and write it if `writable`. Windows may overlap,
	 * and each has its own key. `size` is not 0. NULL on failure.
	 */
	struct dconn_window *(*expose)(struct dconn_transport *transport, uint8_t *base,
				       size_t size, bool writable, struct dconn_key *key,
				       struct dconn_error *error);
	/* Frees the window. Without DCONN_CAN_REVOKE, it is called only just before close(). */
	void (*withdraw)(struct dconn_window *window);
	/*
	 * Copies what it needs of `access`, and holds `local` until the hardware is done with it.
	 * Accesses have no order, among themselves or with frames.
	 */
	void (*access)(struct dconn_link *link, const struct dconn_access *access);
};

extern const struct dconn_backend dconn_backend;

#endif
