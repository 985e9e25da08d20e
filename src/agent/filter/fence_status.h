/*
 * Gives each rank of a fence the fence's true status.
 *
 * As libpmix answers a node's ranks, it overwrites the status with the result of another call, so
 * only the rank that entered first is told of an error. The host cannot tell the others, and never
 * hears of a time limit that passes while a local rank is missing.
 *
 * So a reply reaches a rank only after that first rank's, and bears its error or the host's. A
 * success stands only for a fence that libpmix has handed to the host.
 *
 * libpmix also forgets a fence whose limit has passed, and would take a late rank's call for the
 * next one. So each late rank of the node is owed the error, and the other nodes are told.
 */
#ifndef DCONN_AGENT_FILTER_FENCE_STATUS_H
#define DCONN_AGENT_FILTER_FENCE_STATUS_H

#include "agent/filter/connection.h"

/* libpmix's callback for a fence, or one that stands for it. */
struct fence_callback {
	pmix_modex_cbfunc_t done;
	void *context;
};

/* All are for libpmix's thread. True if it has answered the request, which libpmix must not get. */
bool fence_status_on_request(const struct caller *caller, struct proc_list procs,
			     unsigned timeout_ms);
/* For the upcall. The host must end the fence with what this returns. */
struct fence_callback fence_status_on_upcall(const pmix_proc_t procs[], size_t count,
					     struct fence_callback libpmix);
/* As the handlers of a connection. */
bool fence_status_on_reply(const struct caller *caller, struct bytes body);
void fence_status_on_close(uint64_t connection);

#endif
