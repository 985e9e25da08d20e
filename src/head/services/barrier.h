/*
 * Barriers among ranks of several steps, at the root's head. Each node with a participant asks
 * once, and all are answered together. A barrier fails as soon as one of its ranks has ended.
 *
 * A request has a time limit, a token, whether all of the node's participants are in, and the
 * barrier's name: its purpose, and each step with its ranks. All replies have the first token.
 */
#ifndef DCONN_HEAD_SERVICES_BARRIER_H
#define DCONN_HEAD_SERVICES_BARRIER_H

#include "head/core/context.h"

/* TOPIC_BARRIER and TOPIC_RANKS_ENDED. */
head_service_fn barrier_serve, barrier_cancel, barrier_on_ranks_ended;
/* A step has left the job table. */
void barrier_fail_doomed(struct head *head);

#endif
