/*
 * The post: letters between the agents and the heads of a family of steps.
 *
 * A family is a step that the user started, its root, with all that were spawned from it. They form
 * a star: each agent talks to its own head, and each head to the root's, which holds what is
 * shared. Letters from one sender to one address keep their order, and wait for an agent that has
 * yet to join. Each request gets one reply, which is POST_UNREACHABLE if its addressee has gone, or
 * goes.
 */
#ifndef DCONN_RPC_POST_H
#define DCONN_RPC_POST_H

#include "util/wire.h"

/* Steps are numbered as they are spawned. */
#define POST_ROOT 0
#define POST_OWN_STEP (UINT32_MAX - 1)
/* In place of a node. */
#define POST_HEAD (UINT32_MAX - 1)
/* Every step, or every agent of a step, the sender's too. Not for a request. */
#define POST_ALL UINT32_MAX

struct address {
	uint32_t step, node;
};

#define ROOT_HEAD ((struct address){ POST_ROOT, POST_HEAD })
#define OWN_HEAD ((struct address){ POST_OWN_STEP, POST_HEAD })
#define EVERY_AGENT ((struct address){ POST_ALL, POST_ALL })

/* Each has a handler in head/services.c or in agent/services.c, or both. */
enum post_kind {
	POST_REPLY,
	POST_NAMES,  /* to the root's head: struct name_call */
	POST_EVENT,  /* to agents: see agent/pmix/upcalls/notify.c */
	POST_LOG,    /* to a head: see head/services/client_log.h */
	POST_CENSUS, /* to a head, and from it to its agents: see head/services/proctable.h */
	POST_SIGNAL, /* likewise: see head/services/signals.h */
	POST_SPAWN,  /* to the root: a time limit, a card and an order. Reply: a fault and a text */
	POST_ORDER,  /* to the root, from a new agent. Reply: its step, PATH and the order */
	POST_READY,  /* next: a fault, its cause, the count of nodes, and from node 0 the card */
	POST_KIN,    /* from the root: a step's number and its card */
	POST_RANKS_ENDED, /* to the root, from a head: ranks */
	POST_ENDING,      /* to the root, from a head that is ending its step: the status */
	POST_FAREWELL,    /* to the root, from a head: enum conduct */
	POST_MEET,  /* to the root: a time limit, a token, whether whole, a name. Reply: a token */
	POST_FETCH, /* to an agent of another step: a rank. Reply: PMIx's status and the data */
	POST_STEPS, /* to the root: see head/services/proctable.h */
	POST_KINDS,
};

/* Of the meetings that decide whether a step is connected. */
#define PURPOSE_CONNECT "connect"
#define PURPOSE_DISCONNECT "disconnect"

enum post_status {
	POST_OK,
	POST_FAILED,
	POST_UNREACHABLE,
	POST_TIMED_OUT,
	POST_MALFORMED,
	POST_UNSUPPORTED,
	POST_NOT_FOUND,
	POST_DUPLICATE,
	POST_NO_ROOM,
	POST_FORBIDDEN,
	POST_STATUSES,
};

/* All that a reply needs, so a handler that answers later keeps a copy. */
struct sender {
	struct address address; /* stamped by the sender's head, with the step's number */
	uint32_t id;            /* of the request; 0 if no reply is wanted */
};

struct letter {
	struct address to;
	struct sender from; /* a reply bears the id of its request */
	enum post_kind kind;
	enum post_status status; /* of a reply */
	struct bytes body;
};

/* `body` lasts for the call. It is empty if the post itself gave the status. */
typedef void post_reply_fn(void *context, enum post_status status, struct reader *body);

static inline bool address_equals(struct address a, struct address b)
{
	return a.step == b.step && a.node == b.node;
}

static inline bool letter_is_request(const struct letter *letter)
{
	return letter->kind != POST_REPLY && letter->from.id;
}

void letter_write(const struct letter *letter, struct writer *writer);
/* Takes all that is left for the body. */
struct letter letter_read(struct reader *reader);

#endif
