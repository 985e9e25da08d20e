/* The steps of the family, by namespace. Any thread. Callbacks come as the post's replies do. */
#ifndef DCONN_AGENT_RELATIVES_H
#define DCONN_AGENT_RELATIVES_H

#include "agent/post.h"

/* `names` has commas between them, and lasts for the call. */
typedef void relatives_list_fn(void *context, pmix_status_t status, const char *names);

/* The namespaces of the steps that are running. */
void relatives_list(unsigned timeout_ms, relatives_list_fn *done, void *context);
/* As post_ask(), to the head of a namespace. POST_NOT_FOUND if there is none such. */
void relatives_ask(const char *nspace, enum post_kind kind, struct writer *body,
		   unsigned timeout_ms, post_reply_fn *done, void *context);

#endif
