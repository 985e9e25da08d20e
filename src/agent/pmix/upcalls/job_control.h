/* PMIx_Job_control: signals. compat/cleanup.h takes the registrations for clean-up. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_JOB_CONTROL_H
#define DCONN_AGENT_PMIX_UPCALLS_JOB_CONTROL_H

#include <pmix_server.h>

#include "agent/core/agent.h"

pmix_status_t job_control_upcall(const pmix_proc_t *requester, const pmix_proc_t targets[],
				 size_t target_count, const pmix_info_t directives[],
				 size_t directive_count, pmix_info_cbfunc_t done, void *context);
/* From the head: see head/services/signals.h. */
agent_service_fn job_control_on_signal;

#endif
