/* The data of a rank of another step of the family. It is not put into the store. Any thread. */
#ifndef DCONN_AGENT_DATA_KIN_FETCH_H
#define DCONN_AGENT_DATA_KIN_FETCH_H

#include <pmix_server.h>

#include "agent/data/dmodex.h"

/* Called once, on any thread. The entries last only as long as the call. */
typedef void kin_fetch_done_fn(void *context, pmix_status_t status, struct bytes entries);

void kin_fetch(const char *nspace, struct fetch_terms terms, kin_fetch_done_fn *done,
	       void *context);
/* libpmix's upcall. It answers the gets for those steps, since it has their descriptions. */
pmix_status_t kin_fetch_upcall(const pmix_proc_t *proc, const pmix_info_t info[], size_t info_count,
			       pmix_modex_cbfunc_t done, void *context);

#endif
