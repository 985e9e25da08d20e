/* What the uplink hands to the post, and the post to the services. Main thread. */
#ifndef DCONN_AGENT_SERVICES_H
#define DCONN_AGENT_SERVICES_H

#include "rpc/post.h"

/* If the letter is a request, it replies, now or later. `body` lasts for the call. */
typedef void agent_service_fn(struct sender from, struct reader *body);

/* NULL where an agent takes no such letter. */
extern agent_service_fn *const agent_services[POST_KINDS];

void post_on_letter(const struct letter *letter);
/* Fails every request. */
void post_on_uplink_lost(void);

#endif
