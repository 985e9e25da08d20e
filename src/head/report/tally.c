#include "head/report/tally.h"

bool tally_is_wanted(const struct head *head)
{
	return head->plan->report || (head->plan->trace && head->plan->trace[0]) ||
	       head->report->asked[0] || head->report->recording.is_wanted;
}

enum record_draft tally_draft(const struct report *report)
{
	const struct timeline *timeline = &report->timeline;

	if (timeline->reached[MOMENT_FENCED] == timeline->node_count)
		return DRAFT_FENCED;
	if (timeline->reached[MOMENT_INITIALIZED] == timeline->node_count)
		return DRAFT_INITIALIZED;
	return report->clients.count ? DRAFT_USED : DRAFT_NONE;
}

/* An agent may be killed before it has said so, but its monitor knows. */
static bool has_client_on(const struct evidence *evidence, dconn_node node)
{
	const struct rank_list local = layout_ranks_on(evidence->layout, node);

	for (uint32_t i = 0; i < local.count; i++) {
		const struct rank_exit *exit = evidence_exit_of(evidence, local.ranks[i]);

		if (exit && exit->phase != RANK_NEW && exit->status != NO_STATUS)
			return true;
	}
	return evidence->nodes[node].progress.started;
}

static bool has_client(const struct evidence *evidence)
{
	for (dconn_node node = 0; node < evidence->layout->node_count; node++)
		if (has_client_on(evidence, node))
			return true;
	return false;
}

bool tally_lacks_times(const struct head *head)
{
	const struct timeline *timeline = &head->report->timeline;

	for (dconn_node node = 0; node < timeline->node_count; node++)
		if (!timeline_has_node(timeline, node) && has_client_on(head_evidence(head), node))
			return true;
	return false;
}

/* Of the first `count` exits, the first that failed or was asked for. Lost ranks are passed over.
 */
static const struct rank_exit *first_bad_exit(const struct evidence *evidence, uint32_t count)
{
	for (const struct rank_exit *exit = evidence->exits; exit < evidence->exits + count; exit++)
		if (!evidence->is_given_up[exit->rank] &&
		    (exit->signalled || (exit->status != NO_STATUS && exit->status)))
			return exit;
	return NULL;
}

/* The cause that came first counts: a step that is cancelled or has failed also loses ranks. */
enum step_result tally_result(const struct head *head)
{
	const struct evidence *evidence = head_evidence(head);
	const struct report *report = head->report;
	const struct rank_exit *exit = first_bad_exit(
		evidence, head_status(head) ? report->exits_before_end : evidence->exit_count);
	bool is_any_left = false;

	if (exit && exit->signalled)
		return report->time_limit.is_done && report->time_limit.is_reached
			       ? RESULT_TIME_LIMIT
			       : RESULT_CANCELLED;
	if (head_status(head))
		return report->has_lost_node && !head->plan->goes_on
			       ? RESULT_NODE_LOST
			       : step_result_of(report->ending_kind);
	if (exit)
		return RESULT_FAILED;
	if (evidence->exit_count < evidence->layout->rank_count)
		return RESULT_UNKNOWN;
	if (!report->agents_decisions && !report->own_decisions)
		return RESULT_COMPLETED;
	for (uint32_t rank = 0; rank < evidence->layout->rank_count; rank++)
		is_any_left |= !evidence->is_given_up[rank];
	return is_any_left ? RESULT_SURVIVED : RESULT_FAILED;
}

/* If all tasks have ended by themselves, a stage that a node did not finish was not needed. */
static bool was_cut_short(const struct head *head)
{
	const struct evidence *evidence = head_evidence(head);
	bool was = head_status(head) || evidence->exit_count < evidence->layout->rank_count;

	for (uint32_t i = 0; i < evidence->exit_count; i++)
		was |= evidence->exits[i].signalled;
	return was;
}

/* An insertion into a short sorted list. Among equals, the lower node stays ahead. */
static void add_fallbacks(struct step_record *record, dconn_node node, uint32_t count)
{
	size_t place = MAX_FALLBACK_NODES;

	for (; place && record->fallbacks[place - 1].count < count; place--)
		if (place < MAX_FALLBACK_NODES)
			record->fallbacks[place] = record->fallbacks[place - 1];
	if (place < MAX_FALLBACK_NODES) {
		record->fallbacks[place].node = node;
		record->fallbacks[place].count = count;
	}
}

static void add_startup(struct step_record *record, const struct timeline *timeline)
{
	struct spread spread;

	record->startup_us = timeline_total_us(timeline);
	for (enum startup_stage stage = 0; stage < STARTUP_STAGES; stage++) {
		record->stages[stage].is_known = timeline_spread(timeline, stage, &spread);
		record->stages[stage].longest_us = spread.longest.length_us;
	}
	/* In an earlier draft, the slowest node may be one that has not reported yet. */
	if (record->draft >= DRAFT_FENCED)
		record->has_slowest = timeline_slowest(timeline, &record->slowest, &record->lag_us);
}

struct step_record tally_step(const struct head *head, struct timeline *timeline)
{
	const struct evidence *evidence = head_evidence(head);
	const struct report *report = head->report;
	const int status = head_status(head);
	struct step_record record = {
		.draft = head->is_closing ? DRAFT_FINAL : tally_draft(report),
		.is_used = report->clients.count || has_client(evidence),
		.clients = report->clients,
		.result = head->is_closing ? tally_result(head) : RESULT_UNKNOWN,
		.status = (uint8_t)(status ? status : evidence_highest_exit_code(evidence)),
	};

	*timeline = report->timeline;
	if (!tally_lacks_times(head)) {
		if (head->is_closing && was_cut_short(head))
			timeline_cut(timeline, report->closed_us);
		add_startup(&record, timeline);
	}
	memcpy(record.backends, report->backends, sizeof(record.backends));
	for (dconn_node node = 0; report->fallbacks && node < timeline->node_count; node++)
		add_fallbacks(&record, node, report->fallbacks[node]);
	return record;
}
