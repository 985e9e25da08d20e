/* Spawn: has the root's head start a new step of the family. */
#ifndef DCONN_AGENT_SPAWN_H
#define DCONN_AGENT_SPAWN_H

#include <pmix_server.h>

/*
 * Main thread. On success `nspace` names the children, who may be running by now. Else `cause` says
 * why there are none, and the user has been told. Both last for the call.
 */
typedef void spawn_done_fn(void *context, pmix_status_t status, const char *cause,
			   const char *nspace);

/*
 * Any thread; copies what it is given. Of each application it takes `cmd`, `argv` (from argv[0]
 * on; may be NULL), `env` (NAME=VALUE, set on top of the launcher's; may be NULL), `cwd` (may be
 * NULL) and `maxprocs`. Calls `done` once, and never before it returns. A limit of 0 is none.
 */
void spawn_start(uint32_t parent_rank, const pmix_app_t apps[], size_t app_count,
		 unsigned timeout_ms, spawn_done_fn *done, void *context);
/* libpmix's upcall. */
pmix_status_t spawn_upcall(const pmix_proc_t *parent, const pmix_info_t info[], size_t info_count,
			   const pmix_app_t apps[], size_t app_count, pmix_spawn_cbfunc_t done,
			   void *context);

#endif
