#include "errmgr/detector.h"

#include <sys/param.h>

#include "config/limits.h"
#include "errmgr/causes.h"
#include "errmgr/ring.h"
#include "errmgr/shutdown.h"

/* For each node of a silent stretch of the ring, so many beyond it are pinged. */
#define LOOK_AHEAD 32

void detector_start_counting(struct errmgr *errmgr, dconn_node node)
{
	if (!errmgr->suspicions[node].counts_from_ms)
		errmgr->suspicions[node].counts_from_ms = errmgr->now_ms;
}

void detector_on_removed(struct errmgr *errmgr, dconn_node node)
{
	const struct ending ending = cause_removed(errmgr->plan->layout, node);

	give_up(errmgr, NO_NODE, true, node, &ending);
}

/* Sends no second ping while the reports keep coming. */
static void keep_pinging(struct errmgr *errmgr, dconn_node node)
{
	struct suspicion *suspicion = &errmgr->suspicions[node];
	const uint64_t now_ms = errmgr->running_ms;

	if (!suspicion->pinged_ms || now_ms >= suspicion->reported_ms + LIMIT_FORGET_MS) {
		suspicion->pinged_ms = now_ms;
		act(errmgr, &(struct action){ ACTION_PING, .node = node });
	}
	suspicion->reported_ms = now_ms;
	errmgr->suspects_until_ms = now_ms + LIMIT_FORGET_MS;
}

static void warn_of_silence(struct errmgr *errmgr, dconn_node node, const struct fact *report)
{
	const struct layout *layout = errmgr->plan->layout;

	if (!errmgr->has_warned_of_silence)
		WARN(errmgr,
		     "%s has gone silent while %s waits for it; still waiting. It counts as lost "
		     "after %u s (DCONN_LOST_AFTER).",
		     layout->hosts[node],
		     report->node == NO_NODE ? "another step" : layout->hosts[report->node],
		     report->limit_ms / 1000);
	errmgr->has_warned_of_silence = true;
}

static void suspect(struct errmgr *errmgr, dconn_node node, const struct fact *report)
{
	const struct layout *layout = errmgr->plan->layout;
	const enum node_state state = errmgr->evidence.nodes[node].state;
	const struct suspicion *suspicion = &errmgr->suspicions[node];
	const uint64_t now_ms = errmgr->running_ms, limit_ms = report->limit_ms;
	uint64_t unanswered_ms, silent_ms;

	if ((!suspicion->counts_from_ms && state != NODE_CLOSED) || node == report->node ||
	    evidence_ranks_ended(&errmgr->evidence, node))
		return; /* it is late, or it is gone */
	keep_pinging(errmgr, node);
	unanswered_ms = now_ms - suspicion->pinged_ms;
	silent_ms = MAX(report->silent_ms, unanswered_ms); /* its watcher may be a new one */
	if (unanswered_ms < LIMIT_CONFIRM_MS || silent_ms < LIMIT_SUSPECT_MS(limit_ms))
		return;
	/* In a stretch of the ring, only the first node gets a warning. */
	if (report->node == NO_NODE || report->silent_ms >= LIMIT_SUSPECT_MS(limit_ms))
		warn_of_silence(errmgr, node, report);
	if (silent_ms >= limit_ms && errmgr->now_ms - suspicion->counts_from_ms >= limit_ms &&
	    unanswered_ms >= LIMIT_UNANSWERED_MS(limit_ms)) {
		const struct ending ending = cause_silence(layout, node, report->limit_ms / 1000);

		give_up(errmgr, NO_NODE, true, node, &ending);
	}
}

static bool fails_to_answer(const struct errmgr *errmgr, dconn_node node)
{
	const uint64_t pinged_ms = errmgr->suspicions[node].pinged_ms;

	return pinged_ms && errmgr->running_ms >= pinged_ms + LIMIT_CONFIRM_MS;
}

/*
 * A silent node cannot report the next one in the ring, so the reporter is taken to wait for that
 * too, and so on up to one that answers. With the pings beyond it, the end of a long stretch is
 * found in a few rounds, and all its nodes are lost at about the same time.
 */
static void suspect_followers(struct errmgr *errmgr, const struct fact *report)
{
	const struct fact awaited = { FACT_AWAITED, report->node, .limit_ms = report->limit_ms };
	dconn_node node = report->subject;
	uint64_t ahead = 0;

	while (node != report->node && fails_to_answer(errmgr, node)) {
		node = ring_next(errmgr, node);
		suspect(errmgr, node, &awaited);
		ahead += LOOK_AHEAD;
	}
	for (; node != report->node && ahead; ahead--) {
		keep_pinging(errmgr, node);
		node = ring_next(errmgr, node);
	}
}

void detector_on_silence(struct errmgr *errmgr, const struct fact *report)
{
	suspect(errmgr, report->subject, report);
	if (ring_next(errmgr, report->node) != report->subject)
		return;
	errmgr->suspicions[report->node].limit_ms = report->limit_ms;
	suspect_followers(errmgr, report);
}

bool detector_review(struct errmgr *errmgr)
{
	bool is_needed = false;

	for (dconn_node node = 0; errmgr->ring && node < errmgr->plan->layout->node_count; node++) {
		const struct suspicion *watcher = &errmgr->suspicions[node];
		const dconn_node next = ring_next(errmgr, node);

		if (errmgr->status || next == NO_NODE || !watcher->limit_ms ||
		    errmgr->running_ms >= watcher->stands_until_ms ||
		    !fails_to_answer(errmgr, next))
			continue;
		detector_on_silence(errmgr, &(struct fact){ FACT_SILENCE, node, .subject = next,
							    .limit_ms = watcher->limit_ms });
		is_needed = true;
	}
	return is_needed;
}

/* Every node of another step may say that it needs all of ours, so not each report is followed. */
void detector_on_awaited(struct errmgr *errmgr, const struct fact *report)
{
	const struct layout *layout = errmgr->plan->layout;
	struct rank_run all = { 0, layout->rank_count };
	const struct rank_set ranks =
		report->ranks.run_count ? report->ranks : (struct rank_set){ &all, 1 };

	if (ranks.runs[0].end - ranks.runs[0].first == layout->rank_count) {
		if (errmgr->running_ms < errmgr->all_awaited_ms)
			return;
		errmgr->all_awaited_ms = errmgr->running_ms + LIMIT_REVIEW_MS;
	}
	for (uint32_t run = 0; run < ranks.run_count; run++)
		for (uint32_t rank = ranks.runs[run].first; rank < ranks.runs[run].end; rank++)
			suspect(errmgr, layout->node_of[rank], report);
}

void detector_ask(struct errmgr *errmgr, dconn_node node)
{
	if (node == NO_NODE || errmgr->suspicions[node].is_asked)
		return;
	errmgr->suspicions[node].is_asked = true;
	act(errmgr, &(struct action){ ACTION_PING, .node = node });
}

void detector_on_alive(struct errmgr *errmgr, dconn_node node)
{
	errmgr->suspicions[node].pinged_ms = 0;
	errmgr->suspicions[node].is_asked = false;
}
