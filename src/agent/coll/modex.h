/*
 * The data that travels with PMIx_Fence. One that collects brings all that its ranks have
 * committed. Any other brings what they have replaced since another node took a copy, which is
 * nearly always nothing. So after a fence, no node has an old value of a rank that took part.
 */
#ifndef DCONN_AGENT_COLL_MODEX_H
#define DCONN_AGENT_COLL_MODEX_H

#include "agent/coll/fence.h"

/* Called once, on any thread, perhaps before modex_fence() returns. */
typedef void modex_done_fn(void *context, pmix_status_t status);

/* Within this step, once all local participants are in. An `error` here reaches every node. */
void modex_fence(struct agent *agent, struct fence *fence, struct directives directives,
		 pmix_status_t error, modex_done_fn *done, void *context);

#endif
