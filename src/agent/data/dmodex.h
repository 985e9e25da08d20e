/*
 * Direct modex: brings one rank's data into the store when a rank here asks for it, and serves the
 * other nodes that ask. Any thread.
 */
#ifndef DCONN_AGENT_DATA_DMODEX_H
#define DCONN_AGENT_DATA_DMODEX_H

#include <pmix_common.h>

#include <dconn/dconn.h>

#include "agent/services.h"

struct fetch_terms {
	uint32_t rank;
	uint32_t least_version; /* 1 waits for the rank's first commit, and 0 for nothing */
	bool is_fresh;          /* a request that is already on its way will not do */
	unsigned timeout_ms;    /* 0 for none */
};

/* Called once, on any thread, perhaps before fetch_rank() returns. */
typedef void fetch_done_fn(void *context, pmix_status_t status);

/* For a rank of this step. Of a local one, it only waits for the version. */
void fetch_rank(struct fetch_terms terms, fetch_done_fn *done, void *context);
/* The bodies of MESH_FETCH and MESH_FETCHED. */
void fetch_on_request(dconn_node from, struct reader *message);
void fetch_on_answer(struct reader *message);
/* POST_FETCH, from another step: a rank and a least version. It gets a status, and the entries. */
agent_service_fn fetch_on_post;
/* The head says that the rank has finished, and its data is gone with its node. */
void fetch_on_rank_gone(uint32_t id);
/* A local rank has committed, or ended. */
void fetch_on_local_change(uint32_t rank);
/* A fence has ended, so a later get must see what was committed before it. */
void fetch_on_fence(void);
/* Fails the fetches from ranks that are lost. */
void fetch_on_losses(void);

#endif
