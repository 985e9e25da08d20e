/*
 * The agent's end of the post: see rpc/post.h. Any thread may send, and none blocks. Handlers and
 * replies run on the main thread. Each call takes its writer, which may be NULL for no body.
 */
#ifndef DCONN_AGENT_CORE_POST_H
#define DCONN_AGENT_CORE_POST_H

#include <pmix_common.h>

#include "rpc/post.h"

/* Calls `done` once, and never before it returns. A limit of 0 is none. */
void post_ask(struct address to, enum post_kind kind, struct writer *body, unsigned timeout_ms,
	      post_reply_fn *done, void *context);
void post_tell(struct address to, enum post_kind kind, struct writer *body);
/* Sends nothing if no reply is wanted. */
void post_reply(struct sender to, enum post_status status, struct writer *body);

pmix_status_t post_status_to_pmix(enum post_status status);

#endif
