/*
 * A message between the heads, agents and monitors of a job family, and its form on the wire.
 *
 * A family is a step that the user started, its root, with all the steps that were spawned from it.
 * They form a star: each agent and monitor has a session with its step's head, and each head with
 * the root's. On these, messages from one sender to one address keep their order.
 */
#ifndef DCONN_RPC_MESSAGE_H
#define DCONN_RPC_MESSAGE_H

#include "util/wire.h"

/* Steps are numbered as they are spawned, from the root. */
#define RPC_ROOT 0
/* Set in the number of a step of another family: see head/core/peers.h. */
#define RPC_OUTSIDE (UINT32_C(1) << 30)
#define RPC_OWN_STEP (UINT32_MAX - 1)
/* The own step too, but over the agents' direct connections, and not through the head. */
#define RPC_DIRECT (UINT32_MAX - 2)
/* In place of a node. */
#define RPC_HEAD (UINT32_MAX - 1)
/* Added to a node, for its monitor in place of its agent. */
#define RPC_MONITOR (UINT32_C(1) << 30)
/* Every step, or every agent of a step, the sender's too. Only for a notification. */
#define RPC_ALL UINT32_MAX

struct rpc_address {
	uint32_t step, node;
};

#define ROOT_HEAD ((struct rpc_address){ RPC_ROOT, RPC_HEAD })
#define OWN_HEAD ((struct rpc_address){ RPC_OWN_STEP, RPC_HEAD })
#define OWN_AGENT(node) ((struct rpc_address){ RPC_OWN_STEP, node })
#define DIRECT_AGENT(node) ((struct rpc_address){ RPC_DIRECT, node })
#define EVERY_AGENT ((struct rpc_address){ RPC_ALL, RPC_ALL })

enum rpc_kind {
	RPC_NOTIFICATION,
	RPC_REQUEST,
	RPC_REPLY,
	RPC_CANCEL, /* nobody waits for that request's reply any more */
	RPC_KINDS,
};

enum rpc_status {
	RPC_OK,
	RPC_FAILED,
	RPC_UNREACHABLE,
	RPC_TIMED_OUT,
	RPC_MALFORMED,
	RPC_UNSUPPORTED,
	RPC_NOT_FOUND,
	RPC_DUPLICATE,
	RPC_NO_ROOM,
	RPC_FORBIDDEN,
	RPC_LOST, /* the step goes on without a rank that was needed */
	RPC_STATUSES,
};

/* All that a reply needs, so a service that answers later keeps a copy. */
struct rpc_sender {
	struct rpc_address address; /* filled in by the first receiver, who knows the session */
	uint32_t id;                /* of the request; 0 if no reply is wanted */
};

/* It owns nothing. */
struct rpc_message {
	enum rpc_kind kind;
	struct rpc_address to;
	struct rpc_sender from; /* a reply or a cancel has the id of its request */
	enum rpc_status status; /* of a reply */
	const char *topic;      /* names the service; empty in a reply */
	struct bytes body;
};

static inline bool rpc_is_outside(uint32_t step)
{
	return step / RPC_OUTSIDE == 1;
}

static inline bool rpc_address_equals(struct rpc_address a, struct rpc_address b)
{
	return a.step == b.step && a.node == b.node;
}

static inline bool rpc_sender_equals(struct rpc_sender a, struct rpc_sender b)
{
	return a.id == b.id && rpc_address_equals(a.address, b.address);
}

void rpc_message_write(const struct rpc_message *message, struct writer *writer);
/* The message points into `bytes`. False if it is malformed. */
bool rpc_message_read(struct rpc_message *message, struct bytes bytes);

#endif
