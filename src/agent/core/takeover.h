/*
 * Reports what may call for a decision, and sees that one is made even if the head does not answer,
 * as when srun is stopped or cut off. Main thread.
 *
 * Each such report is followed by a ping. Once that has gone unanswered for a third of
 * DCONN_LOST_AFTER, the agent also sends its reports up the tree, every round. They reach the
 * candidates, which are the first three nodes. Those that cannot hear the head either elect a
 * leader. It runs an error manager, and commits each decision to their log. It is passed down the
 * tree, and on to the head for when that is back.
 *
 * No new connection can be made without the head, and the leader does not know which nodes have
 * finished. So it hears only what is certain: faults, ranks that ended while active, and the
 * silence of a connected node in a fence. An agent that no leader helps has its monitor act alone.
 */
#ifndef DCONN_AGENT_CORE_TAKEOVER_H
#define DCONN_AGENT_CORE_TAKEOVER_H

#include "agent/core/agent.h"

void takeover_init(struct agent *agent);

void takeover_on_fault(struct agent *agent, const struct ending *ending);
void takeover_on_exit(struct agent *agent, struct rank_exit exit);
void takeover_on_silence(struct agent *agent, dconn_node node, uint32_t silent_ms,
			 bool is_in_fence);

/* TOPIC_TO_LEADER and TOPIC_FROM_LEADER. */
agent_service_fn takeover_on_report, takeover_on_order;

#endif
