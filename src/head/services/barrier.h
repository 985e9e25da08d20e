/*
 * Barriers among ranks of several steps, at the root's head. Each node with a participant asks
 * once, and all are answered together. A barrier fails as soon as one of its ranks has ended.
 *
 * A request has a time limit, a token, the node's own status, and the barrier's name: its purpose,
 * and each step with its ranks. All replies have the first token. A node's Nth request with a name
 * meets the Nth of the others, so a barrier that has failed stays until the late nodes have asked.
 *
 * A node with a limit gives up by itself if the head is stopped. So before a barrier succeeds, each
 * such node must answer a TOPIC_CONFIRM, which it does after any cancel that it has sent.
 */
#ifndef DCONN_HEAD_SERVICES_BARRIER_H
#define DCONN_HEAD_SERVICES_BARRIER_H

#include "head/core/context.h"

/* TOPIC_BARRIER and TOPIC_RANKS_ENDED. */
head_service_fn barrier_serve, barrier_cancel, barrier_on_ranks_ended;
/* A step has left the job table. */
void barrier_fail_doomed(struct head *head);

#endif
