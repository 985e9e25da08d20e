/* Spawn: has the root's head start a new step of the family. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_SPAWN_H
#define DCONN_AGENT_PMIX_UPCALLS_SPAWN_H

#include <pmix_server.h>

#include "job/spawn_request.h"

/* Those that the upcall heeds. NULL ends them. */
extern const char *const spawn_directives[];

/*
 * Main thread. On success `nspace` names the children, who may be running by now. Else `cause` says
 * why there are none, and the user has been told. Both last for the call.
 */
typedef void spawn_done_fn(void *context, pmix_status_t status, const char *cause,
			   const char *nspace);

/*
 * Any thread; copies the applications. Calls `done` once, and never before it returns. A limit of 0
 * is none. For `program`, see local/programs.h.
 */
void spawn_start(uint32_t parent_rank, uint32_t program, struct spawn_app apps[],
		 uint32_t app_count, unsigned timeout_ms, spawn_done_fn *done, void *context);
/* `dir` as seen from `base`. Either may be NULL or empty. The caller frees the result. */
char *spawn_dir_from(const char *base, const char *dir);
/* libpmix's upcall. */
pmix_status_t spawn_upcall(const pmix_proc_t *parent, const pmix_info_t info[], size_t info_count,
			   const pmix_app_t apps[], size_t app_count, pmix_spawn_cbfunc_t done,
			   void *context);

#endif
