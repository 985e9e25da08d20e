/* The job, as libpmix is told of it. Main thread, unless said. */
#ifndef DCONN_AGENT_STORE_NAMESPACE_H
#define DCONN_AGENT_STORE_NAMESPACE_H

#include <stdnoreturn.h>

#include "agent/core/agent.h"

/* Registers the job's outline and this node: what does not grow with the job. */
void namespace_register(void);
/*
 * Adds all ranks and nodes, and the topology, the first time that it is called. That is for a
 * client that will get the job's description from libpmix, whose first request must wait while the
 * next function is true. Both are for libpmix's thread.
 */
void namespace_complete(bool is_for_shmem2);
bool namespace_is_completing(void);
/* TOPIC_NEW_STEP registers another step. TOPIC_STEP_GONE deregisters older ones. */
agent_service_fn namespace_on_new_step, namespace_on_step_gone;
/* TOPIC_FIND_STEP. */
agent_service_fn namespace_describe;
/* After the last task: has libpmix remove the step's stores, and then exits. */
noreturn void namespace_leave(void);

#endif
