#include "errmgr/slow_start.h"

#include <sys/param.h>

#include "config/limits.h"
#include "errmgr/detector.h"
#include "util/text.h"

#define MOST_RUNS 12
#define MOST_HOSTS 8

static void replace_set(struct rank_set *set, const struct rank_set *with)
{
	rank_set_free(set);
	*set = rank_set_copy(with);
}

void slow_start_on_fact(struct errmgr *errmgr, const struct fact *fact)
{
	struct slow_start *slow = &errmgr->slow_start;

	if (slow->has_warned)
		return;
	if (fact->kind == FACT_HELD_UP && !slow->held_up.run_count) {
		replace_set(&slow->held_up, &fact->ranks);
		slow->held_up_ms = errmgr->now_ms;
	} else if (fact->kind == FACT_UNSTARTED) {
		if (!slow->unstarted)
			slow->unstarted = must(
				calloc(errmgr->plan->layout->node_count, sizeof(*slow->unstarted)));
		replace_set(&slow->unstarted[fact->node], &fact->ranks);
	}
}

/* All ranks of a node that has not joined, or has not named any, count as unstarted. */
static bool is_late(const struct errmgr *errmgr, const struct rank_set *needed, uint32_t rank)
{
	const struct layout *layout = errmgr->plan->layout;
	const dconn_node node = layout->node_of[rank];
	const struct rank_set *unstarted = errmgr->slow_start.unstarted;

	if (errmgr->evidence.nodes[node].progress.started >= layout_ranks_on(layout, node).count ||
	    evidence_exit_of(&errmgr->evidence, rank) || !rank_set_has(needed, rank))
		return false;
	return !unstarted || !unstarted[node].run_count || rank_set_has(&unstarted[node], rank);
}

/* The caller frees them. */
static struct rank_set late_ranks(const struct errmgr *errmgr, const struct rank_set *needed)
{
	const uint32_t rank_count = errmgr->plan->layout->rank_count;
	uint32_t *ranks = must(calloc(rank_count, sizeof(*ranks))), count = 0;
	struct rank_set late;

	for (uint32_t rank = 0; rank < rank_count; rank++)
		if (is_late(errmgr, needed, rank))
			ranks[count++] = rank;
	late = rank_set_of(ranks, count);
	free(ranks);
	return late;
}

static bool has_late_rank(const struct errmgr *errmgr, const struct rank_set *needed,
			  dconn_node node)
{
	const struct rank_list local = layout_ranks_on(errmgr->plan->layout, node);

	if (errmgr->evidence.nodes[node].progress.started >= local.count)
		return false;
	for (uint32_t i = 0; i < local.count; i++)
		if (is_late(errmgr, needed, local.ranks[i]))
			return true;
	return false;
}

/* "ranks 2-3,7". */
static void append_ranks(const struct rank_set *late, char *text, size_t size)
{
	const struct rank_set shown = { late->runs, MIN(late->run_count, MOST_RUNS) };
	const uint32_t count = rank_set_size(late), more = count - rank_set_size(&shown);
	char *list = rank_set_text(&shown);

	text_append(text, size, "%s %s", count == 1 ? "rank" : "ranks", list);
	if (more)
		text_append(text, size, " and %u more", more);
	free(list);
}

/* " on n2, n4". */
static void append_hosts(const struct errmgr *errmgr, const struct rank_set *late, char *text,
			 size_t size)
{
	const struct layout *layout = errmgr->plan->layout;
	uint32_t count = 0;

	for (dconn_node node = 0; node < layout->node_count; node++)
		if (has_late_rank(errmgr, late, node) && count++ < MOST_HOSTS)
			text_append(text, size, "%s%.64s", count == 1 ? " on " : ", ",
				    layout->hosts[node]);
	if (count > MOST_HOSTS)
		text_append(text, size, " and %u more nodes", count - MOST_HOSTS);
}

static void warn(struct errmgr *errmgr, const struct rank_set *needed)
{
	struct rank_set late = late_ranks(errmgr, needed);
	char names[1024] = "";

	if (late.run_count) {
		append_ranks(&late, names, sizeof(names));
		append_hosts(errmgr, &late, names, sizeof(names));
		WARN(errmgr,
		     "step %s has waited %d s for %s to call %s_Init; still waiting. Is a prolog, "
		     "an image pull or the program's own start slow there, or the network down?",
		     errmgr->plan->step_name, LIMIT_SLOW_START_MS / 1000, names,
		     protocol_name(errmgr->evidence.protocol));
		errmgr->slow_start.has_warned = true;
	}
	rank_set_free(&late);
}

/*
 * The late nodes are asked once for each wait, which `since_ms` stands for. The ranks of one that
 * is cut off may have started unheard, so all must answer before the notice.
 */
static bool review_wait(struct errmgr *errmgr, const struct rank_set *needed, uint64_t since_ms)
{
	const bool asks = errmgr->slow_start.asked_for_ms != since_ms;
	bool is_any_late = false, have_answered = true;

	errmgr->slow_start.asked_for_ms = since_ms;
	for (dconn_node node = 0; node < errmgr->plan->layout->node_count; node++) {
		if (!has_late_rank(errmgr, needed, node))
			continue;
		is_any_late = true;
		if (errmgr->evidence.nodes[node].state != NODE_UP)
			continue;
		if (asks)
			detector_ask(errmgr, node);
		have_answered &= !errmgr->suspicions[node].is_asked;
	}
	if (is_any_late && have_answered)
		warn(errmgr, needed);
	return is_any_late;
}

bool slow_start_review(struct errmgr *errmgr, const struct known_wait *oldest)
{
	struct slow_start *slow = &errmgr->slow_start;

	if (slow->has_warned || errmgr->status)
		return false;
	if (slow->held_up.run_count && review_wait(errmgr, &slow->held_up, slow->held_up_ms))
		return false;
	rank_set_free(&slow->held_up);
	if (oldest && errmgr->now_ms < oldest->since_ms + LIMIT_SLOW_START_MS)
		return true;
	if (oldest)
		review_wait(errmgr, &oldest->ranks, oldest->since_ms);
	return false;
}

void slow_start_clear(struct errmgr *errmgr)
{
	struct slow_start *slow = &errmgr->slow_start;

	for (dconn_node node = 0; slow->unstarted && node < errmgr->plan->layout->node_count;
	     node++)
		rank_set_free(&slow->unstarted[node]);
	free(slow->unstarted);
	rank_set_free(&slow->held_up);
}
