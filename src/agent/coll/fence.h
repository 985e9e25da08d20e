/* The exchange of a collective call, as an allgather among the nodes that have a participant. */
#ifndef DCONN_AGENT_COLL_FENCE_H
#define DCONN_AGENT_COLL_FENCE_H

#include <pmix_server.h>

#include <dconn/dconn.h>

#include "agent/codec/directives.h"
#include "job/rank_set.h"

/*
 * A fence among ranks of this step, or among all if `proc_count` is 0. Call it once on each node
 * that has one, when the local ones are in. Fences of different purposes do not meet; that of
 * PMIx_Fence is "". Takes `data`, which is from malloc() or NULL.
 *
 * Any thread; never blocks. Calls `done` once, on any thread, perhaps before it returns. That gets
 * the data of all nodes, joined in their order. It calls the release function
 * that it is given, unless that is NULL.
 */
void fence_exchange(const char *purpose, const pmix_proc_t procs[], size_t proc_count,
		    struct directives directives, char *data, size_t size, pmix_modex_cbfunc_t done,
		    void *context);
/*
 * In place of fence_exchange(), if the time limit has passed while local ranks were missing. The
 * other nodes then fail too. True if there are any: every later fence of these ranks then fails.
 */
bool fence_expire(const char *purpose, const pmix_proc_t procs[], size_t proc_count);
/* The ranks of a PMIx_Fence, which stay valid. NULL, on no nodes, if one is not of this step. */
const struct rank_set *fence_ranks(const pmix_proc_t procs[], size_t proc_count,
				   uint32_t *node_count);
/* Connects the edges of a fence over the whole job. Before any fence can use the mesh. */
void fence_connect_early(struct dconn *dc);
/*
 * Tells the head which fences have ended here. A rank that took part may then exit without being
 * missed by nodes where they have yet to end.
 */
void fence_tell_head(void);
/* Fails the fences that need a rank that is lost. */
void fence_on_losses(void);

#endif
