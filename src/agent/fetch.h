/* Direct modex: one rank's data, fetched from its node when a rank here asks for it. */
#ifndef DCONN_AGENT_FETCH_H
#define DCONN_AGENT_FETCH_H

#include <pmix_server.h>

#include <dconn/dconn.h>

#include "agent/services.h"

/* libpmix's upcall. */
pmix_status_t fetch_upcall(const pmix_proc_t *proc, const pmix_info_t info[], size_t info_count,
			   pmix_modex_cbfunc_t done, void *context);
/* The bodies of MESH_FETCH and MESH_FETCHED. */
void fetch_on_request(dconn_node from, struct reader *request);
void fetch_on_answer(struct reader *message);
/* POST_FETCH, from another step. */
agent_service_fn fetch_on_post;
/* The head says that the rank has finished, and its data is gone with its node. */
void fetch_on_rank_gone(uint32_t id);
/* A local rank has ended, so what it has not committed will never come. */
void fetch_on_local_end(uint32_t rank);
/* Fails the fetches from ranks that are lost. */
void fetch_on_losses(void);

#endif
