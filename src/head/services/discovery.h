/*
 * How the roots of one job's families meet. A root searches only once its ranks need another
 * family: it has the launcher list the job's steps, and invites those that it does not know.
 * A step that starts later finds this one by a search of its own.
 */
#ifndef DCONN_HEAD_SERVICES_DISCOVERY_H
#define DCONN_HEAD_SERVICES_DISCOVERY_H

#include "head/core/context.h"

/* Begins a search. Each step of its progress leads to head_review_soon(). */
void discovery_start(struct head *head);
/* The same, unless one has listed the steps before, or is trying to. */
void discovery_start_once(struct head *head);
/* Whether all who were invited have answered, or have had DCONN_LOST_AFTER for that. */
bool discovery_is_over(const struct head *head);
/* Whether a step that is running, as far as we know, has that number in Open MPI's ports. */
bool discovery_knows_port_job(const struct head *head, uint32_t job);
void discovery_close(struct head *head);

/* TOPIC_INVITATION. */
head_service_fn discovery_on_invitation;

#endif
