/* Gets from ranks of other steps, which libpmix answers, since it has their descriptions. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_DIRECT_MODEX_H
#define DCONN_AGENT_PMIX_UPCALLS_DIRECT_MODEX_H

#include <pmix_server.h>

pmix_status_t direct_modex_upcall(const pmix_proc_t *proc, const pmix_info_t info[],
				  size_t info_count, pmix_modex_cbfunc_t done, void *context);

#endif
