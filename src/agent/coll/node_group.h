/*
 * The nodes that have a participant of a call, and their group in libdconn. All calls among the
 * same nodes share one, whatever their ranks and purpose. Any thread, under the lock of the fences.
 */
#ifndef DCONN_AGENT_COLL_NODE_GROUP_H
#define DCONN_AGENT_COLL_NODE_GROUP_H

#include "agent/core/agent.h"
#include "errmgr/fact.h"

/* Kept to the agent's end. */
struct node_group {
	struct fence_group id; /* first: the key of the tree */
	dconn_node *nodes;     /* ascending */
	uint32_t count;
	_Atomic(struct dconn_group *) group; /* its user makes it, if there are other nodes */

	uint64_t successes; /* all its nodes see these in the same order */
	bool has_timed_out; /* since the last of those */
	bool is_unreported;
	SLIST_ENTRY(node_group) unreported;
};

/* Starts as { 0 }. */
struct node_groups {
	void *all; /* a tsearch() tree */
	struct node_group *whole_job;
	SLIST_HEAD(, node_group) unreported; /* with endings that the head does not know of */
};

struct node_group *node_group_of(struct node_groups *groups, const struct layout *layout,
				 const struct rank_set *ranks);
/* A call among these nodes has succeeded here, or timed out. */
void node_group_count(struct node_groups *groups, struct node_group *nodes, bool has_succeeded);
/*
 * The generation of a call that waits here now. The error manager leaves it alone once another node
 * has reported a higher one: by a success that is still on its way here or, if the call has a limit
 * that will end it, by a time-out.
 */
uint64_t node_group_generation(const struct node_group *nodes, bool has_limit);
void node_groups_report(struct node_groups *groups, struct agent *agent);

#endif
