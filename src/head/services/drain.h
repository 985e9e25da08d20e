/*
 * Finds out when the notifications that were sent to agents have arrived, by a request that follows
 * them. See agent/pmix/flow/window.h. A node or a step that has ended, or is lost, counts as done.
 */
#ifndef DCONN_HEAD_SERVICES_DRAIN_H
#define DCONN_HEAD_SERVICES_DRAIN_H

#include "head/core/context.h"

/* A request names a step, or RPC_ALL. The root passes it on to the heads of the others. */
head_service_fn drain_serve;
/*
 * For this step's agents alone, and without waiting for their ranks. `done` gets the head as its
 * context, and RPC_NO_ROOM if one of them could not be asked.
 */
void drain_agents(struct head *head, rpc_reply_fn *done);

#endif
