/*
 * libdconn: ordered messages and collectives among a fixed set of nodes, over direct connections.
 *
 * The caller numbers the nodes, gives each the same secret, and supplies a sideband: any slow way
 * to pass a few bytes from one node to another. libdconn uses it to connect nodes on first use.
 *
 * Unless a comment says otherwise, a call may come from any thread, a callback included, and does
 * not block. Callbacks run on the library's progress thread, with no lock held, and must not block.
 */
#ifndef DCONN_DCONN_H
#define DCONN_DCONN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DCONN_SECRET_SIZE 32
#define DCONN_MAX_NODES (UINT32_C(1) << 20)
/* The largest message, and the largest sum of the parts of an allgather: 3 GiB. */
#define DCONN_MAX_MESSAGE (UINT32_C(3) << 30)
/* A peer's queue is full once it holds this much that the peer has not confirmed. */
#define DCONN_QUEUE_MESSAGES 65536
#define DCONN_QUEUE_BYTES (UINT32_C(64) << 20)
/* For dconn_options_set_qos(). */
#define DCONN_AUTO (-1)
#define DCONN_MAX_TRAFFIC_CLASS 255
#define DCONN_MAX_SERVICE_LEVEL 15

typedef uint32_t dconn_node;

typedef enum dconn_status {
	DCONN_OK = 0,
	DCONN_EINVAL,     /* an argument is not valid */
	DCONN_ENOMEM,     /* out of memory */
	DCONN_ESYSTEM,    /* the system refused a thread, socket or descriptor */
	DCONN_EBACKEND,   /* no backend would load or start */
	DCONN_ETOOBIG,    /* above DCONN_MAX_MESSAGE, or an entry above DCONN_MAX_ENTRY */
	DCONN_EFULL,      /* the peer's queue is at its limit */
	DCONN_EBUSY,      /* the previous operation of this kind has not ended */
	DCONN_EUNREACH,   /* a peer cannot be reached */
	DCONN_ETIMEDOUT,  /* the time limit passed */
	DCONN_ECANCELED,  /* its group or its instance went away */
	DCONN_EMISMATCH,  /* the members of a group called different collectives */
	DCONN_EUNSORTED,  /* a list of members is not ascending */
	DCONN_EDUPLICATE, /* a list of members names a node twice */
	DCONN_ENOTMEMBER, /* a list of members lacks the caller */
	DCONN_EBOUNDS,    /* an access reaches outside its region */
	DCONN_ESTALE,     /* a handle names no region that is registered */
	DCONN_EDENIED,    /* write access was never granted, or was revoked */
	DCONN_ELOGFULL,   /* the log holds as many entries as it can */
	DCONN_ENOTLEADER, /* this node does not lead the log */
	DCONN_EDEPOSED,   /* this node lost the lead before the entry was committed */
} dconn_status;

/* A few words for a status, in static storage. */
const char *dconn_status_text(dconn_status status);

/* Receives a sentence for the user when a call fails. Where a call takes one, it may be NULL. */
struct dconn_error {
	char text[512];
};

struct dconn;
struct dconn_options;
struct dconn_buffer;
struct dconn_group;
struct dconn_gathered;

/*
 * Options. One thread at a time; each setter copies its arguments. `context` is passed to the
 * callbacks that are set here.
 */

/* Pass the bytes to dconn_sideband_input() on node `to`: reliably, and in order for each pair. */
typedef void dconn_sideband_fn(void *context, dconn_node to, const void *data, size_t size);
/* `data` lasts until the callback returns. */
typedef void dconn_message_fn(void *context, dconn_node from, const void *data, size_t size);
/* Messages wait for `node`, and no connection can be made. Once for each node; sends then fail. */
typedef void dconn_unreachable_fn(void *context, dconn_node node, const char *why);
/*
 * A connection is up over `backend`, which may be "relay", because a better one failed. `node` is
 * the peer, or this node if the better backend would not start here.
 */
typedef void dconn_fallback_fn(void *context, dconn_node node, const char *backend,
			       const char *why);
/* A connection to `node` is up, for the first time or again. */
typedef void dconn_connected_fn(void *context, dconn_node node);

enum dconn_need {
	DCONN_NEED_SPEED = 1 << 0,         /* traffic will be heavy: set-up time hardly counts */
	DCONN_NEED_NATIVE_MEMORY = 1 << 1, /* use only backends that access memory themselves */
};

/* NULL if out of memory. dconn_open() checks the values. */
struct dconn_options *dconn_options_create(dconn_node self, uint32_t nodes,
					   const uint8_t secret[DCONN_SECRET_SIZE], void *context);
/* Accepts NULL. */
void dconn_options_destroy(struct dconn_options *options);
/* Required for more than one node. */
void dconn_options_on_sideband(struct dconn_options *options, dconn_sideband_fn *callback);
void dconn_options_on_message(struct dconn_options *options, dconn_message_fn *callback);
void dconn_options_on_unreachable(struct dconn_options *options, dconn_unreachable_fn *callback);
void dconn_options_on_fallback(struct dconn_options *options, dconn_fallback_fn *callback);
void dconn_options_on_connected(struct dconn_options *options, dconn_connected_fn *callback);
/*
 * A list such as "ucx,tcp", in order of preference, or "auto" (the default) to rank those that were
 * built by their costs. Each pair of nodes uses the first that connects them. "relay" sends
 * all messages by the sideband.
 */
dconn_status dconn_options_set_backends(struct dconn_options *options, const char *list);
/* A set of enum dconn_need. The default is none: the quickest backend to start ranks first. */
dconn_status dconn_options_set_needs(struct dconn_options *options, unsigned needs);
/*
 * Whether to go on, when the listed backends fail, to the others and last to a relay, which sends
 * all messages by the sideband. The default is false.
 */
void dconn_options_set_fallback(struct dconn_options *options, bool fallback);
/*
 * Whether ucx and ofi must stay off sockets, where their libraries would open a TCP port, even if
 * the list names them. A backend that then will not start is passed over, with no fallback
 * callback. The default is false: a named one may use sockets.
 */
void dconn_options_set_fabric_only(struct dconn_options *options, bool fabric_only);
/* The RDMA device, as NAME, NAME:PORT or NAME:PORT:GID-INDEX. The default is the best one. */
dconn_status dconn_options_set_device(struct dconn_options *options, const char *device);
/* The traffic class and service level of verbs. Each may be DCONN_AUTO, which is the default. */
dconn_status dconn_options_set_qos(struct dconn_options *options, int traffic_class,
				   int service_level);
/* Where backends are loaded from. The default is where they were installed. */
dconn_status dconn_options_set_backend_dir(struct dconn_options *options, const char *path);
/*
 * The numeric IP address at which peers should try this node first. A loopback address says that
 * all nodes are on this machine, and nothing then listens on another interface.
 */
dconn_status dconn_options_set_address(struct dconn_options *options, const char *address);
/*
 * An address that may be faster than that one, but is less sure to connect. tcp, which can try
 * several, tries it first. It is not a loopback address.
 */
dconn_status dconn_options_set_preferred_address(struct dconn_options *options,
						 const char *address);
/*
 * Whether what runs on sockets must use the address of dconn_options_set_address() and no other,
 * even if peers cannot reach it. The default is false.
 */
void dconn_options_set_address_only(struct dconn_options *options, bool only);
/* The TCP ports that backends may listen on. The default is any. */
dconn_status dconn_options_set_ports(struct dconn_options *options, uint16_t first, uint16_t last);
/* How long one connect may take once both nodes are up: 20 s by default, halved with fallback. */
dconn_status dconn_options_set_connect_timeout(struct dconn_options *options, unsigned seconds);
/*
 * Every message has a checksum, and is sent again if that is bad. From this size on, 2 MiB by
 * default, the progress thread leaves checksums to a pool of two threads, which start on first
 * need. With SIZE_MAX they never do.
 */
void dconn_options_set_pool_threshold(struct dconn_options *options, size_t size);

/* An instance: one node's end of the connections. */

/* Loads a backend and starts the progress thread. Blocks while it does; connects to nobody. */
dconn_status dconn_open(const struct dconn_options *options, struct dconn **dc,
			struct dconn_error *error);
/*
 * Frees the instance and its groups. What is pending ends with DCONN_ECANCELED, on this thread,
 * and queued messages are dropped: see dconn_flush(). Blocks; not from a callback; accepts NULL.
 */
void dconn_close(struct dconn *dc);
/* Hands over bytes that a peer's sideband callback sent here. They are copied. */
dconn_status dconn_sideband_input(struct dconn *dc, const void *data, size_t size);

/* Peers. `node` is never the caller's own. */

/*
 * Queues a copy of the message, connecting first if need be. Messages to one node arrive in
 * order, exactly once, also across a reconnect. On DCONN_EFULL, dconn_flush() tells when to retry.
 */
dconn_status dconn_send(struct dconn *dc, dconn_node node, const void *data, size_t size);
/* Connects ahead of need. A failure is not reported: the first send tries again. */
dconn_status dconn_connect(struct dconn *dc, dconn_node node);
/* Closes the connection once its queue is empty. The next send from either end reopens it. */
dconn_status dconn_disconnect(struct dconn *dc, dconn_node node);
/* Says that `node` has ended for good. Its queue is dropped, and sends to it fail. */
dconn_status dconn_peer_gone(struct dconn *dc, dconn_node node);
/* The backend of the latest connection to `node`, valid until dconn_close(); NULL if none yet. */
const char *dconn_peer_backend(struct dconn *dc, dconn_node node);

/* Buffers: messages that are sent without a copy. They belong to no instance. */

/* Room for a message of `size` bytes, which are not set. */
dconn_status dconn_buffer_create(size_t size, struct dconn_buffer **buffer);
/* The bytes. Once the buffer has been sent, they must never change. */
void *dconn_buffer_data(struct dconn_buffer *buffer);
/* As dconn_send(). The buffer stays the caller's, who may send it again, to any node. */
dconn_status dconn_send_buffer(struct dconn *dc, dconn_node node, struct dconn_buffer *buffer);
/* At any time: the library keeps the bytes while it needs them. Accepts NULL. */
void dconn_buffer_release(struct dconn_buffer *buffer);

typedef void dconn_done_fn(void *context, dconn_status status);

/*
 * Calls `done` once the peers have all that was sent so far, collectives included, so that this
 * process may exit. DCONN_EUNREACH if one of them failed meanwhile. One flush at a time.
 * Here and below, a `timeout_ms` of 0 sets no limit, and `done` is called exactly once if and only
 * if the call returns DCONN_OK.
 */
dconn_status dconn_flush(struct dconn *dc, unsigned timeout_ms, dconn_done_fn *done, void *context);
/*
 * A flush for a process that cannot wait for a peer that is stopped or cut off. The messages that
 * are unconfirmed after `wait_ms` go to the sideband callback, and `done` then gets DCONN_OK. They
 * arrive if the sideband delivers them before that peer's dconn_peer_gone() for this node.
 */
dconn_status dconn_hand_over(struct dconn *dc, unsigned wait_ms, dconn_done_fn *done,
			     void *context);

/*
 * Groups. The members of a group call the same collectives in the same order, one at a time.
 * Other nodes take no part. A collective's `done` may also run inside the call, on the caller's
 * thread. One that fails or times out poisons the group on all members: later calls return its
 * status at once, until each member has destroyed the group and created it again.
 */

/*
 * `members` is ascending and includes the caller. The name, any bytes, tells apart groups with the
 * same members. No message is sent. DCONN_EBUSY if this group exists here already.
 */
dconn_status dconn_group_create(struct dconn *dc, const void *name, size_t name_size,
				const dconn_node *members, uint32_t count,
				struct dconn_group **group);
/* A pending collective ends with DCONN_ECANCELED, on this thread. Accepts NULL. */
void dconn_group_destroy(struct dconn_group *group);
/* Poisons it as a collective that has timed out does, for a member that will not make its call. */
void dconn_group_expire(struct dconn_group *group);
/* Connects ahead of need. Once all members have called it, the collectives have their links. */
dconn_status dconn_group_connect(struct dconn_group *group);
/* The members that this one talks to in a collective, from `index` 0 on. False past the last. */
bool dconn_group_neighbour(const struct dconn_group *group, uint32_t index, dconn_node *node);
/* Ends once every member has called it. */
dconn_status dconn_group_barrier(struct dconn_group *group, unsigned timeout_ms,
				 dconn_done_fn *done, void *context);

/* On DCONN_OK the callee owns `result`; otherwise it is NULL. */
typedef void dconn_gathered_fn(void *context, dconn_status status, struct dconn_gathered *result);

/* Gives every member the data of all. Sizes may differ, and may be 0. `data` is copied. */
dconn_status dconn_group_allgather(struct dconn_group *group, const void *data, size_t size,
				   unsigned timeout_ms, dconn_gathered_fn *done, void *context);
/* The part of the member at `index` in the group's list; NULL if there is no such member. */
const void *dconn_gathered_part(const struct dconn_gathered *result, uint32_t index, size_t *size);
/* All parts, end to end, in the order of the list. */
const void *dconn_gathered_all(const struct dconn_gathered *result, size_t *size);
/* Accepts NULL. A result may outlive its group and its instance. */
void dconn_gathered_free(struct dconn_gathered *result);

/*
 * Exchanges are allgathers whose time-out poisons nothing. Each member makes the calls of one name
 * one at a time, and its Nth meets the Nth of the others. Names are independent of each other and
 * of the group's other collectives, and one whose last exchange has succeeded takes no memory.
 *
 * All members get a time-out, or none does. A member that has yet to make that call has missed it:
 * the call then returns DCONN_ETIMEDOUT at once. To agree on this, an exchange in which any member
 * has a limit takes a second round. If a member stops in that round, the others' calls can last
 * beyond their limits, until it goes on. Any other failure poisons the name.
 */
struct dconn_exchange_name {
	uint8_t bytes[16];
};

dconn_status dconn_group_exchange(struct dconn_group *group, const struct dconn_exchange_name *name,
				  const void *data, size_t size, unsigned timeout_ms,
				  dconn_gathered_fn *done, void *context);
/* Takes the place of this member's next call, which times out on all others. Runs no callback. */
dconn_status dconn_group_skip(struct dconn_group *group, const struct dconn_exchange_name *name);
/* Whether this member has missed its next call. */
bool dconn_group_has_missed(const struct dconn_group *group,
			    const struct dconn_exchange_name *name);
/* From now on, `missed` gets DCONN_ETIMEDOUT when that becomes true for any name. May be NULL. */
void dconn_group_on_missed(struct dconn_group *group, dconn_done_fn *missed, void *context);

#ifdef __cplusplus
}
#endif

#endif
