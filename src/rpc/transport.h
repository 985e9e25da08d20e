/*
 * What carries a session's frames: TCP, or in a simulation a stand-in. A connection belongs to one
 * event loop's thread.
 */
#ifndef DCONN_RPC_TRANSPORT_H
#define DCONN_RPC_TRANSPORT_H

#include "job/auth.h"
#include "util/wire.h"

/* Room for a wait on every other rank of the largest job. */
#define RPC_MAX_FRAME (UINT32_C(320) << 20)

struct event_base;
struct listener;

enum rpc_frame {
	RPC_FRAME_HELLO,   /* a node's first: see job/auth.h */
	RPC_FRAME_WELCOME, /* the head's first: the step's secret, and whether the step goes on */
	RPC_FRAME_REFUSED, /* in place of that: why the node's credential is no good, as text */
	RPC_FRAME_MESSAGE, /* how many messages the sender has received, this one's number, the
			      message */
	RPC_FRAME_ACK,     /* only the first of those */
};

/* The transport allocates it, and its owner sets the fields after the first. */
struct rpc_connection {
	const struct rpc_transport *transport;
	uint32_t max_frame; /* a larger one closes the connection, before it is read */
	/* False closes the connection. It must not close the connection itself. */
	bool (*on_frame)(struct rpc_connection *connection, enum rpc_frame type,
			 struct reader *body);
	/* `error` is an errno, or 0 if the peer has closed. The connection is freed afterwards. */
	void (*on_closed)(struct rpc_connection *connection, int error);
	void *owner;
};

/* Of all that was sent on a connection. */
enum delivery {
	DELIVERY_DONE, /* the peer's host has it */
	DELIVERY_UNDER_WAY,
	DELIVERY_STUCK, /* the peer's host does not answer */
};

/* Sets the fields of a connection that has come in. */
typedef void accept_fn(void *owner, struct rpc_connection *connection);

struct port_plan {
	struct event_base *events;
	const struct in6_addr *ip; /* NULL for every address */
	struct port_range range;
	size_t expected; /* true peers that may arrive at once */
	accept_fn *on_accept;
	void *owner;
	/* No connection has come in for some seconds, for lack of descriptors. May be NULL. */
	void (*on_starved)(void *owner, int error);
};

struct rpc_transport {
	/* Frames may be sent at once. A failure, also one that is known now, comes by on_closed. */
	struct rpc_connection *(*dial)(struct event_base *events, const struct endpoint *to);
	/* The plan outlasts the listener. It soon closes a connection on which pause() was not
	 * called. */
	struct listener *(*listen)(struct port_plan *plan, uint16_t *port,
				   struct dconn_error *error);
	void (*stop_listening)(struct listener *listener);
	/* Writes at once what it can, and queues the rest. The session bounds that queue. */
	void (*send)(struct rpc_connection *connection, enum rpc_frame type, struct bytes body);
	/* Whether all that was sent has left this process, so that it may exit. */
	bool (*is_flushed)(const struct rpc_connection *connection);
	/* No frame comes while it is paused. Those that waited come later, from the loop. */
	void (*pause)(struct rpc_connection *connection, bool is_paused);
	struct in6_addr (*local_ip)(const struct rpc_connection *connection);
	/* With no callback. */
	void (*close)(struct rpc_connection *connection);

	/* For rpc/waker.h. A connection that is woken ends with ECONNRESET. */
	enum delivery (*delivery)(const struct rpc_connection *connection);
	struct endpoint (*peer)(const struct rpc_connection *connection);
	void (*wake)(const struct endpoint *peer, const struct wake_token *token);
	/* For one that was dialled. Until then it is probed, since the peer cannot wake it yet. */
	void (*listen_for_wake)(struct rpc_connection *connection, const struct wake_token *token);
};

/* Its thread must block SIGPIPE. */
extern const struct rpc_transport tcp_transport;
/* Takes a socket that is connected already. */
struct rpc_connection *tcp_adopt(struct event_base *events, int fd);
/* What it sends for one frame. */
void tcp_frame_write(struct writer *frame, enum rpc_frame type, struct bytes body);

/* Frees the body. It sends nothing if the connection is NULL. */
void transport_send(struct rpc_connection *connection, enum rpc_frame type, struct writer *body);

#endif
