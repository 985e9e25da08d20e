/* PMIx_Fence, as a barrier or an allgather among the nodes that have a participant. */
#ifndef DCONN_AGENT_FENCE_H
#define DCONN_AGENT_FENCE_H

#include <pmix_server.h>

#include <dconn/dconn.h>

#include "agent/directives.h"

/*
 * A fence among ranks of this step, or among all if `proc_count` is 0. Call it once on each node
 * that has one, when the local ones are in. Fences of different purposes do not meet; that of
 * PMIx_Fence is "". Takes `data`, which is from malloc() or NULL.
 *
 * Any thread; never blocks. Calls `done` once, on any thread, perhaps before it returns. With
 * `collect`, it gets the data of all nodes, joined in their order. It calls the release function
 * that it is given, unless that is NULL.
 */
void fence_exchange(const char *purpose, const pmix_proc_t procs[], size_t proc_count,
		    struct directives directives, char *data, size_t size, pmix_modex_cbfunc_t done,
		    void *context);
/*
 * In place of fence_exchange(), if the time limit has passed while local ranks were missing. The
 * other nodes then fail too. On the thread that would have made that call. True if there are other
 * nodes: every later fence of these ranks then fails.
 */
bool fence_expire(const char *purpose, const pmix_proc_t procs[], size_t proc_count);
/* libpmix's upcall, once all local participants are in. Takes `data`. */
pmix_status_t fence_upcall(const pmix_proc_t procs[], size_t proc_count, const pmix_info_t info[],
			   size_t info_count, char *data, size_t size, pmix_modex_cbfunc_t done,
			   void *context);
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
