/* This node's part of a status: what its ranks are doing. Main thread. */
#ifndef DCONN_AGENT_STATUS_DESCRIBE_H
#define DCONN_AGENT_STATUS_DESCRIBE_H

#include "agent/core/agent.h"

/* TOPIC_STATUS. */
agent_service_fn describe_serve;

#endif
