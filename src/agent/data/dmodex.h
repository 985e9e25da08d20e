/*
 * Direct modex: fetches one rank's data when a rank here asks for it, and serves the other nodes
 * that ask. Within the step it goes over the direct connections, and else through the heads. Any
 * thread.
 */
#ifndef DCONN_AGENT_DATA_DMODEX_H
#define DCONN_AGENT_DATA_DMODEX_H

#include "agent/core/agent.h"

struct dmodex_terms {
	const char *nspace;
	uint32_t rank;
	uint32_t least_version; /* 1 waits for the rank's first commit, and 0 for nothing */
	bool is_fresh;          /* a request that is already on its way will not do */
	unsigned timeout_ms;    /* 0 for none */
};

/*
 * Called once, on any thread, perhaps before dmodex_get() returns. The data of a rank of this step
 * is in the store by then. That of another step's is in `entries`, which last for the call.
 */
typedef void dmodex_done_fn(void *context, pmix_status_t status, struct bytes entries);

void dmodex_init(struct agent *agent);
/* Of a local rank, it only waits for the version. */
void dmodex_get(struct agent *agent, struct dmodex_terms terms, dmodex_done_fn *done,
		void *context);

/* TOPIC_DMODEX, whose reply is the rank's record; its cancel; and TOPIC_FAIL_WAIT. */
agent_service_fn dmodex_serve, dmodex_cancel, dmodex_on_fail_wait;
/* A local rank has committed, or ended. */
void dmodex_on_local_change(struct agent *agent, uint32_t rank);
/* A fence has ended, so a later get must see what was committed before it. */
void dmodex_on_fence(struct agent *agent);
/* Its agent has ended, so gets of its ranks go to the head. */
void dmodex_on_node_gone(struct agent *agent, dconn_node node);
/* Fails the gets from ranks that are lost. */
void dmodex_on_losses(struct agent *agent);

#endif
