/* Carries a client's events to the other nodes in their range. libpmix serves this node. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_NOTIFY_H
#define DCONN_AGENT_PMIX_UPCALLS_NOTIFY_H

#include <pmix_server.h>

#include "agent/core/agent.h"

pmix_status_t notify_upcall(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
			    pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
			    void *context);
agent_service_fn notify_on_message;

#endif
