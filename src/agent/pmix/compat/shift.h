/* libpmix 4.2 answers a lookup, a query or job control on the caller's thread, with no lock. */
#ifndef DCONN_AGENT_PMIX_COMPAT_SHIFT_H
#define DCONN_AGENT_PMIX_COMPAT_SHIFT_H

#include <pmix_server.h>

/*
 * Runs a function on libpmix's thread, after all that it was given before. Its status means
 * nothing. libpmix has no call for this, but for one that finds nothing to do.
 */
static inline void shift_to_pmix(pmix_op_cbfunc_t run, void *context)
{
	static const pmix_proc_t nobody = { "dconn.nobody", 0 };

	PMIx_server_deregister_client(&nobody, run, context);
}

#endif
