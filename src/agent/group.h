/* PMIx_Group_construct and PMIx_Group_destruct. libpmix keeps the groups; we join their nodes. */
#ifndef DCONN_AGENT_GROUP_H
#define DCONN_AGENT_GROUP_H

#include <pmix_server.h>

/* libpmix's upcall, once all local members are in. */
pmix_status_t group_upcall(pmix_group_operation_t kind, char name[], const pmix_proc_t procs[],
			   size_t proc_count, const pmix_info_t info[], size_t info_count,
			   pmix_info_cbfunc_t done, void *context);

#endif
