/* Tools, such as debuggers: PMIx clients that are no ranks. The gate has checked their user. */
#ifndef DCONN_AGENT_TOOLS_H
#define DCONN_AGENT_TOOLS_H

#include <pmix_server.h>

/* Where libpmix is to write its address, under a name that tools look for. The caller frees it. */
char *tools_rendezvous_path(void);
/* That address, which the caller frees. NULL if the file has gone. */
char *tools_server_uri(void);
void tools_upcall(pmix_info_t *info, size_t info_count, pmix_tool_connection_cbfunc_t done,
		  void *context);

#endif
