/* The agent's instance of libdconn: its direct connections. A step on one node has none. */
#ifndef DCONN_AGENT_CORE_MESH_H
#define DCONN_AGENT_CORE_MESH_H

#include "agent/core/agent.h"

void mesh_init(struct agent *agent);
/* Main thread; one of these two, once. `local_ip` is the address by which we reach the head. */
void mesh_open(struct agent *agent, const uint8_t secret[DCONN_SECRET_SIZE],
	       struct in6_addr local_ip);
void mesh_fail(struct agent *agent, const struct ending *why);
/* TOPIC_SIDEBAND. */
agent_service_fn mesh_on_sideband;

/* The rest: any thread, and none blocks. */

/* NULL until it is open. */
struct dconn *mesh_if_open(const struct agent *agent);
/* Runs a function on the main thread, once the mesh has opened or failed. */
void mesh_defer(struct agent *agent, void (*run)(void *argument), void *argument);
/* After that, for a call that needs a peer. If the mesh has failed: NULL, and the step is ended. */
struct dconn *mesh_need(struct agent *agent);
/*
 * To another node. While that peer's queue is full, a notification is dropped, and any other
 * message waits. Of those there is at most one for each open request.
 */
void mesh_send(struct agent *agent, const struct rpc_message *message);

#endif
