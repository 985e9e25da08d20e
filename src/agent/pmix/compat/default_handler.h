/*
 * Fault: libpmix's server drops the registration of a default event handler, which is one with no
 * codes. So that handler gets no event, whether new or cached.
 * Releases: 4.2.2 to 6.1.0 at least. Tests: services.bats, pmix-releases.bats and two-steps.bats.
 *
 * The agent puts codes into such a registration: the one that stands for all events in the server's
 * table, and those of the cached events. Open MPI's default handler aborts on whatever it gets, so
 * it is registered for ABORT_STATUS alone. libpmix's thread, unless noted.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_DEFAULT_HANDLER_H
#define DCONN_AGENT_PMIX_COMPAT_DEFAULT_HANDLER_H

#include "agent/pmix/compat/connection.h"

/* Of the event that is meant to make Open MPI abort. */
#define ABORT_STATUS PMIX_ERR_PROC_ABORTED

/* For each registration, once its codes have been read. It may write the request's replacement. */
void default_handler_on_register(struct request *request, const pmix_status_t codes[],
				 size_t count);
/* It only looks: libpmix serves the request. */
request_fn default_handler_on_deregister;
/* For each event that libpmix is given. Any thread. */
void default_handler_on_event(pmix_status_t code, const pmix_proc_t *source,
			      struct info_array info);

#endif
