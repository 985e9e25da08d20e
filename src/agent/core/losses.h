/* The ranks and nodes that the step goes on without. Any thread, unless said. */
#ifndef DCONN_AGENT_CORE_LOSSES_H
#define DCONN_AGENT_CORE_LOSSES_H

#include "agent/core/agent.h"
#include "job/rank_set.h"

/* Of the event, and of a fence or a get that needs a lost rank. */
#define LOSS_STATUS PMIX_ERR_PROC_TERM_WO_SYNC

void losses_init(struct agent *agent);
/* Main thread. Records it, and tells the ranks. One that is known already changes nothing. */
void losses_add(struct agent *agent, bool is_node, uint32_t id);
/* Whether one of these ranks is lost. */
bool losses_touch(const struct agent *agent, const struct rank_set *ranks);

#endif
