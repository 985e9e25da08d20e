/* The ranks that the step goes on without: tells the survivors, and fails what needed them. */
#ifndef DCONN_AGENT_CORE_LOSSES_H
#define DCONN_AGENT_CORE_LOSSES_H

#include <pmix_common.h>

#include "job/rank_set.h"
#include "rpc/docket.h"

/* Of the event, and of a fence or a get that needs a lost rank. */
#define LOSS_STATUS PMIX_ERR_PROC_TERM_WO_SYNC

/* Main thread. A loss that is known already changes nothing. */
void losses_apply(const struct decision *decision);
/* These two: any thread. */
bool losses_include(uint32_t rank);
bool losses_touch(const struct rank_set *ranks);

#endif
