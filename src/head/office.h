/*
 * The head's end of the post: see rpc/post.h. The head's thread. A letter from a head to itself
 * is handled before the call returns. Each call frees its writer, which may be NULL for no body.
 */
#ifndef DCONN_HEAD_OFFICE_H
#define DCONN_HEAD_OFFICE_H

#include <sys/queue.h>

#include "rpc/post.h"

struct head;

/* Starts as { 0 }. */
struct office {
	uint32_t last_id;
	LIST_HEAD(, receipt_due) due; /* the requests that we have sent or passed on */
};

/* Calls `done` once, perhaps before it returns. A limit of 0 is none. */
void office_ask(struct head *head, struct address to, enum post_kind kind, struct writer *body,
		unsigned timeout_ms, post_reply_fn *done, void *context);
void office_tell(struct head *head, struct address to, enum post_kind kind, struct writer *body);
/* Sends nothing if no reply is wanted. */
void office_reply(struct head *head, struct sender to, enum post_status status,
		  struct writer *body);

/* Delivers a letter whose sender is stamped, or passes it on. */
void office_route(struct head *head, struct letter letter);
/* Fails the requests to an address that has gone. POST_ALL matches any step or node. */
void office_on_gone(struct head *head, struct address gone);

#endif
