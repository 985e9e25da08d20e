/* PMIx_Log: has the head print a client's text. libpmix writes to the node's syslog by itself. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_LOG_H
#define DCONN_AGENT_PMIX_UPCALLS_LOG_H

#include <pmix_server.h>

#include "agent/pmix/compat/connection.h"

/*
 * Takes a rank's call that needs nothing of libpmix, since 4.2 to 6.1 never free the text of those
 * that they serve. Test: flood.bats, "an agent does not keep the text that it has logged".
 */
request_fn log_on_request;
void log_upcall(const pmix_proc_t *client, const pmix_info_t data[], size_t data_count,
		const pmix_info_t directives[], size_t directive_count, pmix_op_cbfunc_t done,
		void *context);

#endif
