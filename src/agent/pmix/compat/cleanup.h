/*
 * Keeps the scratch directory from libpmix's cleanup. Open MPI 4 registers it, and libpmix would
 * then empty it as each program ends, with the shared stores that the next program needs. It goes
 * with the step in any case.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_CLEANUP_H
#define DCONN_AGENT_PMIX_COMPAT_CLEANUP_H

#include "agent/pmix/compat/request.h"

/* For PMIx_Job_control. It takes no request. */
request_fn cleanup_on_job_control;

#endif
