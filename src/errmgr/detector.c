#include "errmgr/detector.h"

#include "config/limits.h"
#include "errmgr/causes.h"
#include "errmgr/shutdown.h"

void detector_on_silence(struct errmgr *errmgr, dconn_node node, const struct fact *report)
{
	const struct layout *layout = errmgr->plan->layout;
	const enum node_state state = errmgr->evidence.nodes[node].state;
	struct suspicion *suspicion = &errmgr->suspicions[node];
	const uint64_t now_ms = errmgr->running_ms, limit_ms = report->limit_ms;
	uint64_t unanswered_ms, silent_ms;

	if ((!suspicion->ready_ms && state != NODE_CLOSED) || node == report->node ||
	    evidence_ranks_ended(&errmgr->evidence, node))
		return; /* it is late, or it is gone */
	if (!suspicion->pinged_ms || now_ms >= suspicion->reported_ms + LIMIT_FORGET_MS) {
		suspicion->pinged_ms = now_ms;
		act(errmgr, &(struct action){ ACTION_PING, .node = node });
	}
	suspicion->reported_ms = now_ms;
	errmgr->suspects_until_ms = now_ms + LIMIT_FORGET_MS;
	unanswered_ms = now_ms - suspicion->pinged_ms;
	silent_ms = report->kind == FACT_SILENCE ? report->silent_ms : unanswered_ms;
	if (unanswered_ms < LIMIT_CONFIRM_MS || silent_ms < LIMIT_SUSPECT_MS(limit_ms))
		return;
	if (!errmgr->has_warned_of_silence)
		WARN(errmgr,
		     "%s has gone silent while %s waits for it; still waiting. It counts as lost "
		     "after %u s (DCONN_LOST_AFTER).",
		     layout->hosts[node],
		     report->node == NO_NODE ? "another step" : layout->hosts[report->node],
		     report->limit_ms / 1000);
	errmgr->has_warned_of_silence = true;
	if (silent_ms >= limit_ms && errmgr->now_ms - suspicion->ready_ms >= limit_ms &&
	    unanswered_ms >= LIMIT_UNANSWERED_MS(limit_ms)) {
		const struct ending ending = cause_silence(layout, node, report->limit_ms / 1000);

		give_up(errmgr, NO_NODE, true, node, &ending);
	}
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
			detector_on_silence(errmgr, layout->node_of[rank], report);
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
