/* Publish, lookup and unpublish, at the root's head. It holds the lookups that wait. */
#ifndef DCONN_HEAD_SERVICES_PUBLISH_H
#define DCONN_HEAD_SERVICES_PUBLISH_H

#include "head/core/context.h"

/* TOPIC_PUBLISH, and TOPIC_SHARE_NAMES. */
head_service_fn publish_serve, publish_cancel, publish_on_shared;
/* Answers the calls that need wait no longer. */
void publish_review(struct head *head);
void publish_on_step_ended(struct head *head, uint32_t step);
void publish_close(struct head *head);

#endif
