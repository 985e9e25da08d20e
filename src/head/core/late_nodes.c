#include "head/core/late_nodes.h"

#include "config/limits.h"

struct late_nodes {
	struct head *head;
	dconn_node first; /* no node below it is late */
	struct event *timer;
	unsigned pause_ms; /* before the next call */
	struct blocking_call call;
	bool *is_removed; /* by node; the other thread's. NULL unless a call is under way */
};

static bool has_active_rank(const struct evidence *evidence)
{
	for (dconn_node node = 0; node < evidence->layout->node_count; node++)
		if (evidence->nodes[node].progress.active && !evidence_ranks_ended(evidence, node))
			return true;
	return false;
}

static void ask_launcher(struct blocking_call *call)
{
	const struct late_nodes *late = CONTAINER_OF(call, struct late_nodes, call);
	const struct head_plan *plan = late->head->plan;

	plan->host->find_removed_nodes(plan->layout, late->is_removed);
}

static void on_answer(struct blocking_call *call)
{
	struct late_nodes *late = CONTAINER_OF(call, struct late_nodes, call);
	struct head *head = late->head;

	for (dconn_node node = 0; !head->is_closing && node < head->plan->layout->node_count;
	     node++)
		if (late->is_removed[node])
			runner_tell(&head->errors, &(struct fact){ FACT_REMOVED, .node = node });
	free(late->is_removed);
	late->is_removed = NULL;
	late->pause_ms = LIMIT_LATE_NODES_MS;
	late_nodes_review(head);
}

/* With no rank active, the next message starts the timer again. */
static void on_timer(evutil_socket_t fd, short what, void *argument)
{
	struct late_nodes *late = argument;
	struct head *head = late->head;

	if (head->is_closing || !has_active_rank(head_evidence(head)))
		return;
	late->is_removed = must(calloc(head->plan->layout->node_count, sizeof(bool)));
	head->system.launcher_calls->submit(head->system.launcher_calls, &late->call);
}

void late_nodes_review(struct head *head)
{
	const uint32_t node_count = head->plan->layout->node_count;
	struct late_nodes *late = head->late_nodes;

	if (!late)
		return;
	while (late->first < node_count && !errmgr_is_late(head->errors.errmgr, late->first))
		late->first++;
	if (late->first == node_count)
		evtimer_del(late->timer);
	else if (!late->is_removed && !evtimer_pending(late->timer, NULL))
		timer_start(late->timer, late->pause_ms);
}

void late_nodes_open(struct head *head)
{
	struct late_nodes *late;

	if (!head->plan->goes_on || !head->plan->host->find_removed_nodes)
		return;
	late = head->late_nodes = NEW(struct late_nodes, head, .pause_ms = LIMIT_SLOW_START_MS,
				      .call = { ask_launcher, .done = on_answer });
	late->timer = must(evtimer_new(head->system.events, on_timer, late));
}

void late_nodes_close(struct head *head)
{
	if (head->late_nodes)
		event_free(head->late_nodes->timer);
	free(head->late_nodes);
}
