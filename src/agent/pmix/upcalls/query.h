/* PMIx_Query_info: answers each key that it can, one after the other, on the main thread. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_QUERY_H
#define DCONN_AGENT_PMIX_UPCALLS_QUERY_H

#include <pmix_server.h>

pmix_status_t query_upcall(pmix_proc_t *asker, pmix_query_t *queries, size_t query_count,
			   pmix_info_cbfunc_t done, void *context);
bool query_knows(const char *key);

#endif
