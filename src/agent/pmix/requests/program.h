/*
 * The requests for which it matters which process makes them: see local/programs.h. libpmix's
 * upcalls name only the rank. All of this runs on libpmix's thread.
 */
#ifndef DCONN_AGENT_PMIX_REQUESTS_PROGRAM_H
#define DCONN_AGENT_PMIX_REQUESTS_PROGRAM_H

#include "agent/pmix/compat/connection.h"

request_fn program_on_abort_request, program_on_finalize_request, program_on_spawn_request;
/* For the upcall of a rank's spawn, once: the program that asked for it, or 0. */
uint32_t program_take_spawner(void);
/* For each reply of libpmix's. */
void program_on_reply(const struct caller *caller);

#endif
