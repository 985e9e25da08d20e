/* Publish, lookup and unpublish. The root head of the family keeps the names. */
#ifndef DCONN_AGENT_PMIX_UPCALLS_PUBLISH_H
#define DCONN_AGENT_PMIX_UPCALLS_PUBLISH_H

#include <pmix_server.h>

#include "rpc/name_call.h"

pmix_status_t publish_upcall(const pmix_proc_t *caller, const pmix_info_t info[], size_t info_count,
			     pmix_op_cbfunc_t done, void *context);
pmix_status_t lookup_upcall(const pmix_proc_t *caller, char **keys, const pmix_info_t info[],
			    size_t info_count, pmix_lookup_cbfunc_t done, void *context);
pmix_status_t unpublish_upcall(const pmix_proc_t *caller, char **keys, const pmix_info_t info[],
			       size_t info_count, pmix_op_cbfunc_t done, void *context);
/* libpmix's thread. A client has finalized, or was lost. */
void publish_on_client_gone(const pmix_proc_t *client);

/*
 * Called once, on the main thread. `text` is NULL but for a lookup that succeeded, and lasts for
 * the call. The status is PMIX_SUCCESS, PMIX_ERR_NOT_FOUND, PMIX_ERR_DUPLICATE_KEY,
 * PMIX_ERR_OUT_OF_RESOURCE, PMIX_ERR_BAD_PARAM or PMIX_ERR_UNREACH.
 */
typedef void publish_done_fn(void *context, pmix_status_t status, const char *text);

/*
 * For PMI: as the PMIx calls with no directives, and a string for a value. A lookup does not wait
 * for the name. Any thread; the arguments are copied.
 */
void publish_in_text(enum name_verb verb, uint32_t rank, const char *name, const char *text,
		     publish_done_fn *done, void *context);

#endif
