#include "errmgr/ring.h"

#include "config/limits.h"

static bool is_wanted(const struct errmgr *errmgr)
{
	const struct errmgr_plan *plan = errmgr->plan;

	if (plan->watching != WATCHING_FOR_LISTENERS)
		return plan->watching == WATCHING_ALWAYS;
	return plan->goes_on && evidence_has_listener(&errmgr->evidence);
}

/*
 * A launcher that was stopped for long has missed the exits of the nodes that finished meanwhile.
 * So an agent that has ended with no rank active counts as finished too.
 */
static bool is_member(const struct errmgr *errmgr, dconn_node node)
{
	const struct known_node *known = &errmgr->evidence.nodes[node];

	if (!errmgr->suspicions[node].counts_from_ms ||
	    evidence_ranks_ended(&errmgr->evidence, node))
		return false;
	if (known->state == NODE_CLOSED)
		return known->progress.active > 0;
	return errmgr->plan->watching == WATCHING_ALWAYS ||
	       known->progress.finalized < layout_ranks_on(errmgr->plan->layout, node).count;
}

static void assign(struct errmgr *errmgr, dconn_node node, dconn_node next)
{
	const uint32_t count = errmgr->plan->layout->node_count;
	const dconn_node old = ring_next(errmgr, node);

	if (next == old)
		return;
	if (!errmgr->ring) {
		errmgr->ring = must(calloc(count, sizeof(*errmgr->ring)));
		for (dconn_node each = 0; each < count; each++)
			errmgr->ring[each] = NO_NODE;
	}
	if (old != NO_NODE && errmgr->evidence.nodes[old].state == NODE_LOST)
		errmgr->suspicions[node].stands_until_ms = errmgr->running_ms + LIMIT_FORGET_MS;
	errmgr->ring[node] = next;
	act(errmgr, &(struct action){ ACTION_WATCH, node, .id = next });
}

void ring_review(struct errmgr *errmgr)
{
	const bool is_on = is_wanted(errmgr);
	dconn_node first = NO_NODE, last = NO_NODE;

	if (errmgr->status || (!is_on && !errmgr->ring))
		return;
	for (dconn_node node = 0; node < errmgr->plan->layout->node_count; node++) {
		if (!is_on || !is_member(errmgr, node)) {
			assign(errmgr, node, NO_NODE);
			continue;
		}
		if (first == NO_NODE)
			first = node;
		else
			assign(errmgr, last, node);
		last = node;
	}
	if (last != NO_NODE)
		assign(errmgr, last, first == last ? NO_NODE : first);
}

dconn_node ring_next(const struct errmgr *errmgr, dconn_node node)
{
	return errmgr->ring && node != NO_NODE ? errmgr->ring[node] : NO_NODE;
}
