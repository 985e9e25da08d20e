/* A service for numbered messages, which checks that none is lost, repeated or out of order. */
#ifndef DCONN_SIM_STEP_ECHO_H
#define DCONN_SIM_STEP_ECHO_H

#include "step/cluster.h"

#define TOPIC_ECHO "echo"

agent_service_fn echo_serve;
/* Sends a few notifications through the head, and then a request. */
void echo_send(struct host *from, const struct host *to, unsigned timeout_ms, rpc_reply_fn *done,
	       void *context);

#endif
