/* A rank's calls on its agent, as the PMIx server would make them, and the checks of each result.
 */
#ifndef DCONN_SIM_STEP_CALLS_H
#define DCONN_SIM_STEP_CALLS_H

#include "step/cluster.h"

/* It is called, on the agent's main loop, for a rank whose call has returned. */
void calls_init(void (*on_returned)(struct rank *rank));

/* Each makes the call of the rank's present operation. The agent's main loop. */
void call_fence(struct rank *rank);
void call_get(struct rank *rank);
void call_lookup(struct rank *rank);
void call_echo(struct rank *rank);
void call_reduce(struct rank *rank);
/* Lets the ranks leave a reduction that waits for nobody any more. Any process. */
void calls_review_reductions(void);
/* A rank of the node is gone, so fences wait for it no longer. */
void calls_on_rank_gone(struct host *host);

#endif
