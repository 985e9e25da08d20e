/* What a head serves by post. A service keeps its state in struct head. The head's thread. */
#ifndef DCONN_HEAD_SERVICES_H
#define DCONN_HEAD_SERVICES_H

#include "rpc/post.h"

struct head;

/* If the letter is a request, it replies, now or later. `body` lasts for the call. */
typedef void head_service_fn(struct head *head, struct sender from, struct reader *body);

/* NULL where a head takes no such letter. */
extern head_service_fn *const head_services[POST_KINDS];

/* At the root's head: a step of the family has ended. The root's own may end before others. */
void services_on_step_ended(struct head *head, uint32_t step);
/* The head is being freed, and its thread has stopped. */
void services_clear(struct head *head);

#endif
