/*
 * Fault: Open MPI 4 registers the step's scratch directory for cleanup, and libpmix then empties it
 * as each program ends, deleting the shared stores that the task's next program needs.
 * Releases: 4.2 to 6.1. Test: stores.bats, "the store and the topology outlast Open MPI 4".
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_CLEANUP_H
#define DCONN_AGENT_PMIX_COMPAT_CLEANUP_H

#include "agent/pmix/compat/request.h"

/* For PMIx_Job_control. It may rewrite the request, but always leaves the answer to libpmix. */
request_fn cleanup_on_job_control;

#endif
