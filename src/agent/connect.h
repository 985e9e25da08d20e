/* PMIx_Connect and PMIx_Disconnect: barriers, since a family's steps know each other from birth. */
#ifndef DCONN_AGENT_CONNECT_H
#define DCONN_AGENT_CONNECT_H

#include <pmix_server.h>

/* libpmix's upcalls, once all local participants are in. */
pmix_status_t connect_upcall(const pmix_proc_t procs[], size_t proc_count, const pmix_info_t info[],
			     size_t info_count, pmix_op_cbfunc_t done, void *context);
pmix_status_t disconnect_upcall(const pmix_proc_t procs[], size_t proc_count,
				const pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
				void *context);

#endif
