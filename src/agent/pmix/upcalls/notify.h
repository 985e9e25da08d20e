/*
 * Carries events to the ranks in their range: to this node's through libpmix, and to the others
 * through the head. flow/window.h bounds what is on the way, and a rank's call is answered only
 * once its event has been sent. The filter takes those calls, since libpmix would deliver on this
 * node without waiting, and 4.2 hides an upcall's error.
 */
#ifndef DCONN_AGENT_PMIX_UPCALLS_NOTIFY_H
#define DCONN_AGENT_PMIX_UPCALLS_NOTIFY_H

#include <pmix_server.h>

#include "agent/core/agent.h"
#include "agent/pmix/compat/connection.h"

request_fn notify_on_request;
/* For a tool's event, or one that the filter cannot parse. */
pmix_status_t notify_upcall(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
			    pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
			    void *context);
agent_service_fn notify_on_message;
/* Tells this node's ranks that a step has failed, so that Open MPI aborts. Any thread. */
void notify_of_abort(const pmix_proc_t *source);
/*
 * As the node's last rank finalizes. Calls `done` once no event waits in the spool, or after
 * LIMIT_LAST_EVENTS_MS, when those are sent regardless of the window. libpmix's thread.
 */
void notify_flush(void (*done)(void *context), void *context);
/* The same with no wait, after the last task. It ends the step over events that are left. Any
 * thread. */
void notify_flush_last(void (*done)(void *context), void *context);

#endif
