#include "errmgr/policy.h"

#include "config/limits.h"
#include "errmgr/causes.h"

/* Whether ranks there can still be waiting. */
static bool is_running(const struct evidence *evidence, dconn_node node)
{
	return evidence->nodes[node].state != NODE_CLOSED && !evidence_ranks_ended(evidence, node);
}

static bool is_active(const struct evidence *evidence, dconn_node node)
{
	return evidence->nodes[node].progress.active && is_running(evidence, node);
}

static bool has_active_neighbour(const struct evidence *evidence, const struct rank_exit *exit)
{
	return is_active(evidence, evidence->layout->node_of[exit->rank]);
}

/* A rank that others are taken to wait for, though no wait is reported: see policy.h. */
static const struct rank_exit *find_implied(const struct evidence *evidence, bool signalled)
{
	const struct rank_exit *exit = NULL;
	bool any_active = false;

	for (dconn_node node = 0; node < evidence->layout->node_count && !any_active; node++)
		any_active = is_active(evidence, node);
	while (any_active && (exit = evidence_next_unfinalized(evidence, exit, signalled)))
		if (exit->phase != RANK_NEW || has_active_neighbour(evidence, exit))
			return exit;
	return NULL;
}

/* A fence that has ended on another node is merely slow to end on this one. */
static bool is_open(const struct evidence *evidence, const struct known_wait *wait)
{
	return wait->name.kind != WAIT_REQUEST && is_running(evidence, wait->node) &&
	       !evidence_fence_ended(evidence, &wait->name);
}

/* The first to end of the ranks that a wait needs. */
static const struct rank_exit *find_missed(const struct evidence *evidence,
					   const struct known_wait *wait)
{
	const struct rank_exit *first = NULL;

	for (uint32_t run = 0; run < wait->ranks.run_count && evidence->exit_count; run++) {
		const struct rank_run *ranks = &wait->ranks.runs[run];

		if (ranks->end - ranks->first == evidence->layout->rank_count)
			return &evidence->exits[0];
		for (uint32_t rank = ranks->first; rank < ranks->end; rank++) {
			const struct rank_exit *exit = evidence_exit_of(evidence, rank);

			if (exit && (!first || exit < first))
				first = exit;
		}
	}
	return first;
}

/* While its node runs, the agent there answers for a rank that has finished. */
static bool is_answerable(const struct known_wait *wait, const struct rank_exit *missed)
{
	return wait->name.kind == WAIT_GET && missed && missed->phase == RANK_FINALIZED;
}

bool policy_is_futile(const struct evidence *evidence, const struct known_wait *wait)
{
	const struct rank_exit *exit =
		wait->name.kind == WAIT_GET ? find_missed(evidence, wait) : NULL;

	return is_answerable(wait, exit) &&
	       evidence_tasks_ended(evidence, evidence->layout->node_of[exit->rank]);
}

static bool may_know_more(const struct evidence *evidence, dconn_node node,
			  const struct rank_exit *exit)
{
	const struct known_node *known = &evidence->nodes[node];

	return known->state == NODE_UP && known->exits_when_heard <= exit - evidence->exits &&
	       (known->progress.active || !evidence_ranks_ended(evidence, node));
}

dconn_node policy_witness(const struct evidence *evidence, const struct known_wait *wait)
{
	const struct rank_exit *exit = is_open(evidence, wait) ? find_missed(evidence, wait) : NULL;
	dconn_node own;

	if (!exit || exit->phase != RANK_FINALIZED || wait->name.kind != WAIT_FENCE)
		return NO_NODE;
	own = evidence->layout->node_of[exit->rank];
	if (may_know_more(evidence, wait->node, exit))
		return wait->node;
	return may_know_more(evidence, own, exit) ? own : NO_NODE;
}

/* The agent itself fails a wait that needs a rank which was given up. */
static const struct rank_exit *find_awaited(const struct evidence *evidence)
{
	const struct rank_exit *exit = find_implied(evidence, false);
	const struct known_wait *wait = TAILQ_FIRST(&evidence->waits);

	for (; wait && !exit; wait = TAILQ_NEXT(wait, by_age)) {
		exit = is_open(evidence, wait) ? find_missed(evidence, wait) : NULL;
		if (exit && (is_answerable(wait, exit) || evidence->is_given_up[exit->rank] ||
			     policy_witness(evidence, wait) != NO_NODE))
			exit = NULL;
	}
	return exit;
}

static bool waits_for(const struct evidence *evidence, dconn_node node, dconn_node other)
{
	const struct known_wait *wait;

	LIST_FOREACH(wait, &evidence->nodes[node].waits, on_node)
		if (evidence_needs_node(evidence, wait, other))
			break;
	return wait != NULL;
}

/* A connect to a node that has just ended fails too, and is then no fault of the network. */
static const struct failed_link *find_needed_link(const struct evidence *evidence)
{
	const struct failed_link *link;

	STAILQ_FOREACH(link, &evidence->failed_links, by_age)
		if (is_running(evidence, link->from) && is_running(evidence, link->to) &&
		    (waits_for(evidence, link->from, link->to) ||
		     waits_for(evidence, link->to, link->from)))
			break;
	return link;
}

/* Its agent then fails it, once it has heard. */
static bool needs_given_up(const struct evidence *evidence, const struct known_wait *wait)
{
	for (uint32_t i = 0; i < evidence->exit_count; i++)
		if (evidence->is_given_up[evidence->exits[i].rank] &&
		    rank_set_has(&wait->ranks, evidence->exits[i].rank))
			return true;
	return false;
}

static const struct known_wait *find_broken(const struct evidence *evidence)
{
	const struct known_wait *wait;

	TAILQ_FOREACH(wait, &evidence->waits, by_age)
		if (wait->name.is_broken && is_running(evidence, wait->node) &&
		    !needs_given_up(evidence, wait))
			break;
	return wait;
}

/* A rank that is killed inside PMIx_Finalize may take its node's last message with it. */
static const struct rank_exit *find_failed(const struct evidence *evidence,
					   const struct known_wait *wait)
{
	for (uint32_t i = 0; i < evidence->exit_count; i++) {
		const struct rank_exit *exit = &evidence->exits[i];

		if (exit->status && exit->status != NO_STATUS &&
		    rank_set_has(&wait->ranks, exit->rank))
			return exit;
	}
	return NULL;
}

/*
 * A node that is awaited, and whose agent has ended with no word from its monitor. Or NO_NODE. Once
 * its ranks have all finalized that is expected, and the monitor may merely be slow.
 */
static dconn_node find_closed(const struct evidence *evidence)
{
	const struct known_wait *wait;

	for (dconn_node node = 0; node < evidence->layout->node_count; node++) {
		if (evidence->nodes[node].state != NODE_CLOSED ||
		    evidence_ranks_ended(evidence, node) ||
		    evidence->nodes[node].progress.finalized ==
			    layout_ranks_on(evidence->layout, node).count)
			continue;
		TAILQ_FOREACH(wait, &evidence->waits, by_age)
			if (is_open(evidence, wait) && evidence_needs_node(evidence, wait, node))
				return node;
	}
	return NO_NODE;
}

static struct verdict over_rank(const struct evidence *evidence, const struct rank_exit *exit,
				enum verdict_kind kind, unsigned hold_ms)
{
	return (struct verdict){ kind, exit->rank, hold_ms,
				 cause_rank(evidence->layout, exit, evidence->protocol) };
}

/* Ranks that listen for losses may be meant to outlive one. */
static struct verdict end_over_rank(const struct evidence *evidence, const struct rank_exit *exit,
				    bool goes_on, unsigned hold_ms)
{
	struct verdict verdict = over_rank(evidence, exit, VERDICT_END, hold_ms);

	if (!goes_on && exit->phase != RANK_NEW && evidence_has_listener(evidence))
		advise_no_kill(&verdict.ending);
	return verdict;
}

static struct verdict over_broken(const struct evidence *evidence, const struct known_wait *wait,
				  bool goes_on)
{
	const struct rank_exit *failed = goes_on ? find_failed(evidence, wait) : NULL;

	if (failed)
		return over_rank(evidence, failed, VERDICT_LOSE_RANK, LIMIT_LOSS_NEWS_MS);
	return (struct verdict){ VERDICT_END, 0, LIMIT_CAUSE_MS,
				 cause_fence(evidence->layout, wait->node) };
}

struct verdict policy_verdict(const struct evidence *evidence, bool goes_on)
{
	const struct layout *layout = evidence->layout;
	const struct rank_exit *awaited = find_awaited(evidence);
	const struct rank_exit *signalled = find_implied(evidence, true);
	const struct rank_exit *lost = signalled ? signalled : awaited;
	const unsigned hold_ms = evidence->is_cancelled ? LIMIT_CAUSE_MS : LIMIT_VERDICT_MS;
	const struct failed_link *link;
	const struct known_wait *broken;
	dconn_node closed;

	/* A rank that never started leaves its neighbours' fence unreported, so they cannot go on.
	 */
	if (goes_on && lost && !(lost->phase == RANK_NEW && has_active_neighbour(evidence, lost)))
		return over_rank(evidence, lost, VERDICT_LOSE_RANK, LIMIT_LOSS_NEWS_MS);
	if (awaited)
		return end_over_rank(evidence, awaited, goes_on, hold_ms);
	if (!evidence->is_cancelled && (closed = find_closed(evidence)) != NO_NODE)
		return (struct verdict){ VERDICT_LOSE_NODE, closed, LIMIT_CLOSED_MS,
					 cause_closed(layout, closed) };
	if ((link = find_needed_link(evidence)))
		return (struct verdict){ VERDICT_END, 0, hold_ms,
					 cause_link(layout, link->from, link->to, link->why) };
	if ((broken = find_broken(evidence)))
		return over_broken(evidence, broken, goes_on);
	if (signalled)
		return over_rank(evidence, signalled, VERDICT_END, LIMIT_CHECKPOINT_MS);
	return (struct verdict){ .kind = VERDICT_NONE };
}
