/* A barrier among ranks of several steps of the family, by the root's head: see
 * head/services/barrier.h. */
#ifndef DCONN_AGENT_COLL_CROSS_STEP_H
#define DCONN_AGENT_COLL_CROSS_STEP_H

#include <pmix_common.h>

#include "agent/codec/directives.h"

/* Whether a participant is not of this step. */
bool meeting_is_needed(const pmix_proc_t procs[], size_t count);
/*
 * As fence_exchange(), but no rank's data travels: ranks fetch it on demand instead. If there is a
 * `token`, then `done` gets that of one node as its data, the same on all nodes.
 */
void meeting_join(const char *purpose, const pmix_proc_t procs[], size_t count,
		  struct directives directives, const uint64_t *token, pmix_modex_cbfunc_t done,
		  void *context);

#endif
