/* Tools, such as debuggers: PMIx clients that are no ranks. The gate has checked their user. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_TOOL_H
#define DCONN_AGENT_PMIX_UPCALLS_TOOL_H

#include <pmix_server.h>

/* Where libpmix is to write its address, under a name that tools look for. The caller frees it. */
char *tool_rendezvous_path(void);
/* That address, which the caller frees. NULL if the file has gone. */
char *tool_server_uri(void);
void tool_upcall(pmix_info_t *info, size_t info_count, pmix_tool_connection_cbfunc_t done,
		 void *context);

#endif
