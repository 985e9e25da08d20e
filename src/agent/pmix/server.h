#ifndef DCONN_AGENT_PMIX_SERVER_H
#define DCONN_AGENT_PMIX_SERVER_H

#include "agent/core/agent.h"

/* libpmix 6.1 drops a connection, at either end, over a message above 32 MiB. This is the format's
 * limit. */
#define MESSAGE_LIMIT_VARIABLE "PMIX_MCA_ptl_base_max_msg_size"
#define MESSAGE_LIMIT_MIB "4095"

/* Starts libpmix's server, with our upcalls. Main thread. */
void server_start(void);
/* Gives the local ranks the event for a lost rank or node. Main thread. */
void server_on_loss(struct agent *agent, bool is_node, uint32_t id);
/* TOPIC_STEP_FAILED. */
agent_service_fn server_on_step_failed;

#endif
