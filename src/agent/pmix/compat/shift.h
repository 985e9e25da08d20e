/*
 * Fault: the callbacks of a lookup, a query and job control use libpmix's state with no lock, so
 * they are safe only on its thread. Releases: 4.2 to 6.0. services.bats runs them, but forces no
 * race.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_SHIFT_H
#define DCONN_AGENT_PMIX_COMPAT_SHIFT_H

#include <pmix_server.h>

/*
 * Runs `run` on libpmix's thread, after the work that is queued there; ignore its status. libpmix
 * has no call for this, so we deregister a client that does not exist.
 */
static inline void shift_to_pmix(pmix_op_cbfunc_t run, void *context)
{
	static const pmix_proc_t nobody = { "dconn.nobody", 0 };

	PMIx_server_deregister_client(&nobody, run, context);
}

#endif
