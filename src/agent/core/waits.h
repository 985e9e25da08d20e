/*
 * The calls that ranks here are blocked in. One that lasts is reported to the error manager, which
 * knows whether it can ever end, and the nodes that it needs are watched. One that is quick costs
 * no message. The head may name one more node to watch: see errmgr/ring.h. Any thread.
 */
#ifndef DCONN_AGENT_CORE_WAITS_H
#define DCONN_AGENT_CORE_WAITS_H

#include "agent/core/agent.h"
#include "errmgr/fact.h"

/* Ranks of some step, or of all the family's with RPC_ALL. No ranks means all of them. */
struct need {
	uint32_t step;
	struct rank_set ranks;
	pmix_nspace_t nspace; /* if it is not empty, `step` is looked up, as it may be new */
};

/* Part of its owner, who sets `name`, less the id, and those of the next four that apply. */
struct wait {
	struct wait_name name;
	struct rank_set ranks;                /* of a fence or a get within the step */
	const dconn_node *node;               /* of a get from another node */
	_Atomic(struct dconn_group *) *group; /* of a fence; it may be set later */
	struct need *needs;                   /* of a request, for the steps' heads to watch */
	size_t need_count;

	TAILQ_ENTRY(wait) by_age;
	uint64_t since_us, needs_told_ms;
	bool is_reported;
};

void waits_init(struct agent *agent);
void wait_begin(struct agent *agent, struct wait *wait);
/* Says that only a decision of the error manager's can end it now. */
void wait_break(struct agent *agent, struct wait *wait);
/* Gives a fence's wait another generation. */
void wait_renumber(struct agent *agent, struct wait *wait, uint64_t generation);
void wait_end(struct agent *agent, struct wait *wait);
/*
 * The ranks that the waits of one kind need, which the caller frees. With `member`, only those of
 * the oldest wait that has that rank.
 */
struct rank_set waits_ranks(struct agent *agent, enum wait_kind kind, const uint32_t *member);

/* TOPIC_WATCH. */
agent_service_fn waits_on_watch;

/* A request to the root's head, as a wait. Takes `needs`, which is from malloc() or NULL. */
void waits_call_root(struct agent *agent, struct need *needs, size_t need_count, const char *topic,
		     struct writer *body, unsigned timeout_ms, rpc_reply_fn *done, void *context);

#endif
