/*
 * Fault: a client ignores its server's answer to PMIx_IOF_push, so the blocking call succeeds
 * though the agent refuses it. Release: 6.1.0. Test: pmix-releases.bats.
 *
 * No answer can make the call fail, so the user gets a line.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_IOF_PUSH_H
#define DCONN_AGENT_PMIX_COMPAT_IOF_PUSH_H

#include "agent/core/report.h"
#include "agent/local/process.h"
#include "agent/pmix/compat/greeting.h"

/* For each request, of a rank or a tool. */
static inline void iof_push_warn(const struct greeting *client, uint8_t command)
{
	if (command == COMMAND_IOF_PUSH && client->release == RELEASE(6, 1, 0))
		report_warning(&this_agent,
			       "PMIx_IOF_push is not supported, and the input from %s reaches "
			       "nobody, even if PMIx 6.1.0 reports success",
			       job_host(&this_agent.job));
}

#endif
