/* The table of the agent's services. */
#ifndef DCONN_AGENT_SERVICES_H
#define DCONN_AGENT_SERVICES_H

#include "agent/core/agent.h"

extern const struct agent_service agent_services[];

#endif
