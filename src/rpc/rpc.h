/*
 * Requests, replies and notifications. Heads, agents and monitors each have one endpoint, and this
 * is the only code that matches a reply to its request. The owner says where a message goes, in
 * `route`, and hands incoming requests to its services.
 *
 * Any thread may call, if the event loop has locks. Each function frees the writer that it is given
 * as a body, which may be NULL.
 */
#ifndef DCONN_RPC_RPC_H
#define DCONN_RPC_RPC_H

#include <pthread.h>
#include <sys/queue.h>

#include "rpc/message.h"

/* Beyond this many open requests, a new one fails with RPC_NO_ROOM. */
#define RPC_MAX_CALLS (UINT32_C(1) << 20)

struct event_base;

/*
 * Called once for a request: on the thread that brings the reply, or on the loop's if there is
 * none. `body` lasts for the call, and is empty if there was no reply.
 */
typedef void rpc_reply_fn(void *context, enum rpc_status status, struct reader *body);

/* For a request that is made only so that it stays open until the addressee has it. */
rpc_reply_fn rpc_ignore_reply;

/* Part of its owner. */
struct rpc {
	struct event_base *events;
	/* Sends the message one hop on. Anything but RPC_OK fails a request with that status. */
	enum rpc_status (*route)(struct rpc *rpc, const struct rpc_message *message);
	struct rpc_address self;

	pthread_mutex_t lock; /* for the rest */
	TAILQ_HEAD(, rpc_call) calls;
	void *by_id; /* the same, as a tsearch() tree */
	uint32_t last_id, call_count;
};

void rpc_init(struct rpc *rpc, struct event_base *events, struct rpc_address self,
	      enum rpc_status (*route)(struct rpc *rpc, const struct rpc_message *message));

/* Sends a request, and returns its id. A limit of 0 is none. `topic` is in static storage. */
uint32_t rpc_call(struct rpc *rpc, struct rpc_address to, const char *topic, struct writer *body,
		  unsigned timeout_ms, rpc_reply_fn *done, void *context);
void rpc_notify(struct rpc *rpc, struct rpc_address to, const char *topic, struct writer *body);
/* Sends nothing if no reply is wanted. */
void rpc_reply(struct rpc *rpc, struct rpc_sender to, enum rpc_status status, struct writer *body);
/* Ends a request with this status, unless it has ended, and tells its addressee. */
void rpc_cancel(struct rpc *rpc, uint32_t id, enum rpc_status status);
/* The same for all requests to an address. RPC_ALL matches any, except RPC_DIRECT. */
void rpc_cancel_all(struct rpc *rpc, struct rpc_address to, enum rpc_status status);

/* Takes a reply. One that comes after its request has ended is ignored. */
void rpc_on_reply(struct rpc *rpc, const struct rpc_message *reply);
/* Passes on a message of any other kind that is for someone else, and later a request's reply. */
void rpc_forward(struct rpc *rpc, struct rpc_message message);

#endif
