/*
 * Takes the registrations for clean-up away from libpmix, and keeps them in cleanup/record.h.
 *
 * Faults: libpmix keeps the paths to itself, so they are lost when the agent is killed. It ignores
 * PMIX_CLEANUP_EMPTY, and PMIX_CLEANUP_IGNORE corrupts its lists. Open MPI 4 registers the step's
 * scratch directory, which libpmix then empties as each program ends, deleting the shared stores
 * that the task's next program needs.
 * Releases: 4.2 to 6.1. Tests: cleanup.bats; stores.bats, "the store and the topology outlast Open
 * MPI 4".
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_CLEANUP_H
#define DCONN_AGENT_PMIX_COMPAT_CLEANUP_H

#include "agent/pmix/compat/connection.h"

/* For PMIx_Job_control. libpmix gets the directives that are not about clean-up, if there are any.
 */
request_fn cleanup_on_job_control;
/* These two remove what is due, and block meanwhile. Any thread. */
void cleanup_on_rank_gone(uint32_t rank);
void cleanup_on_last_task_ended(void);

#endif
