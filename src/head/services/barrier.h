/*
 * Barriers among ranks of several steps, at the root's head. Each node with a participant asks
 * once, and all are answered together. A meeting fails as soon as one of its ranks has ended.
 */
#ifndef DCONN_HEAD_SERVICES_BARRIER_H
#define DCONN_HEAD_SERVICES_BARRIER_H

#include "head/services.h"

/* POST_MEET. */
head_service_fn meetings_on_arrival;
/* The roster has changed. */
void meetings_fail_doomed(struct head *head);

#endif
