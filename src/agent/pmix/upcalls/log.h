/* PMIx_Log: has the head print a client's text. libpmix writes to the node's syslog by itself. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_LOG_H
#define DCONN_AGENT_PMIX_UPCALLS_LOG_H

#include <pmix_server.h>

void log_upcall(const pmix_proc_t *client, const pmix_info_t data[], size_t data_count,
		const pmix_info_t directives[], size_t directive_count, pmix_op_cbfunc_t done,
		void *context);

#endif
