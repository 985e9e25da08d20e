/* PMIx_Query_info: answers each key that it can, one after the other, on the main thread. */
#ifndef DCONN_AGENT_QUERIES_H
#define DCONN_AGENT_QUERIES_H

#include <pmix_server.h>

pmix_status_t queries_upcall(pmix_proc_t *asker, pmix_query_t *queries, size_t query_count,
			     pmix_info_cbfunc_t done, void *context);

#endif
