/* An agent's answer to TOPIC_DRAIN: see window.h. */
#ifndef DCONN_AGENT_PMIX_FLOW_DRAIN_H
#define DCONN_AGENT_PMIX_FLOW_DRAIN_H

#include "agent/core/agent.h"

/*
 * The request says whether to wait for the ranks. If so, the reply comes once their sockets have
 * taken all earlier events. A rank that is stopped or slow thus holds the senders back.
 */
agent_service_fn drain_on_request;

#endif
