#include "head/report/timeline.h"

#include <sys/param.h>

#include "util/clock.h"
#include "util/must.h"

static const struct {
	const char *name;
	unsigned from, to; /* moments, of either enum */
} stages[STARTUP_STAGES] = {
	[STARTUP_LAUNCH] = { "launch", MOMENT_LAUNCHED, MOMENT_STARTED },
	[STARTUP_SERVER] = { "server start", MOMENT_STARTED, MOMENT_SERVING },
	[STARTUP_INIT] = { "ranks until PMIx_Init", MOMENT_SERVING, MOMENT_INITIALIZED },
	[STARTUP_TO_FENCE] = { "ranks until the first fence", MOMENT_INITIALIZED, MOMENT_FENCING },
	[STARTUP_WAIT] = { "waiting for the slowest rank", MOMENT_FENCING, MOMENT_ALL_FENCING },
	[STARTUP_EXCHANGE] = { "exchange", MOMENT_ALL_FENCING, MOMENT_FENCED },
	[STARTUP_JOIN] = { "joining the head", MOMENT_DIALLED, MOMENT_JOINED },
	[STARTUP_BACKEND] = { "backend start", MOMENT_JOINED, MOMENT_OPENED },
	[STARTUP_CONNECT] = { "connects", MOMENT_OPENED, MOMENT_CONNECTED },
};

struct timeline timeline_start(uint32_t node_count)
{
	return (struct timeline){ node_count, .launched_us = clock_read_us(CLOCK_REALTIME) };
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->at_us);
	timeline->at_us = NULL;
}

/*
 * A node was admitted after it dialled, and before it heard so. A clock that agrees with that is
 * trusted, and any other is moved just so far that it does. The result may wrap.
 */
static uint64_t correction_us(const uint64_t at_us[MOMENTS], uint64_t joined_us)
{
	if (joined_us < at_us[MOMENT_DIALLED])
		return joined_us - at_us[MOMENT_DIALLED];
	if (at_us[MOMENT_JOINED] && joined_us > at_us[MOMENT_JOINED])
		return joined_us - at_us[MOMENT_JOINED];
	return 0;
}

void timeline_add(struct timeline *timeline, dconn_node node, const uint64_t at_us[MOMENTS],
		  uint64_t joined_us)
{
	const uint64_t launched_us = timeline->launched_us;

	if (!timeline->at_us)
		timeline->at_us = must(calloc(timeline->node_count, sizeof(*timeline->at_us)));
	for (unsigned moment = 0; moment < MOMENTS; moment++) {
		const uint64_t when_us = at_us[moment] + correction_us(at_us, joined_us);

		if (!at_us[moment])
			continue;
		timeline->reached[moment] += !timeline->at_us[node][moment];
		timeline->at_us[node][moment] = when_us > launched_us ? when_us - launched_us : 1;
	}
	if (timeline->at_us[node][MOMENT_FENCING] > timeline->all_fencing_us)
		timeline->all_fencing_us = timeline->at_us[node][MOMENT_FENCING];
}

bool timeline_has_node(const struct timeline *timeline, dconn_node node)
{
	return timeline->at_us && timeline->at_us[node][MOMENT_STARTED];
}

bool timeline_is_complete(const struct timeline *timeline)
{
	return timeline->reached[MOMENT_INITIALIZED] == timeline->node_count &&
	       timeline->reached[MOMENT_FENCED] == timeline->reached[MOMENT_FENCING];
}

void timeline_cut(struct timeline *timeline, uint64_t ended_us)
{
	if (!timeline_is_complete(timeline))
		timeline->cut_us = MAX(ended_us, timeline->launched_us + 1) - timeline->launched_us;
}

/* 0 if it has not come. A first fence over some of the ranks may end before others begin theirs. */
static uint64_t time_of(const struct timeline *timeline, dconn_node node, unsigned moment)
{
	const uint64_t *own;

	if (!timeline->at_us || moment == MOMENT_LAUNCHED)
		return 0;
	own = timeline->at_us[node];
	if (moment != MOMENT_ALL_FENCING)
		return own[moment];
	if (own[MOMENT_FENCED])
		return MIN(timeline->all_fencing_us, own[MOMENT_FENCED]);
	return timeline->reached[MOMENT_FENCING] == timeline->node_count ? timeline->all_fencing_us
									 : 0;
}

/* A program may have no fence, a step of one node has no backend, and the tree's root no parent. */
static bool is_expected(const struct timeline *timeline, dconn_node node, unsigned moment)
{
	if (moment == MOMENT_FENCING)
		return timeline->reached[MOMENT_FENCING] > 0;
	if (moment == MOMENT_OPENED)
		return timeline->node_count > 1;
	return moment != MOMENT_CONNECTED || node > 0;
}

static bool find_span(const struct timeline *timeline, dconn_node node, unsigned from, unsigned to,
		      struct span *span)
{
	const uint64_t start_us = time_of(timeline, node, from);
	const uint64_t end_us = time_of(timeline, node, to);

	if (!start_us && from != MOMENT_LAUNCHED)
		return false;
	if (end_us) {
		*span = (struct span){ start_us, end_us - start_us, false };
		return end_us >= start_us;
	}
	*span = (struct span){ start_us, MAX(timeline->cut_us, start_us) - start_us, true };
	return timeline->cut_us && is_expected(timeline, node, to);
}

const char *timeline_stage_name(enum startup_stage stage)
{
	return stages[stage].name;
}

bool timeline_stage(const struct timeline *timeline, dconn_node node, enum startup_stage stage,
		    struct span *span)
{
	return find_span(timeline, node, stages[stage].from, stages[stage].to, span);
}

static int compare_lengths(const void *a, const void *b)
{
	const struct span *left = a, *right = b;

	return (left->length_us > right->length_us) - (left->length_us < right->length_us);
}

/* What decides between spans that all last until the cut. */
static unsigned count_missing(const struct timeline *timeline, dconn_node node)
{
	return (unsigned)(!time_of(timeline, node, MOMENT_STARTED) +
			  !time_of(timeline, node, MOMENT_INITIALIZED));
}

static bool find_spread(const struct timeline *timeline, unsigned from, unsigned to,
			struct spread *spread)
{
	struct span *spans = must(calloc(timeline->node_count, sizeof(*spans)));
	uint32_t count = 0;
	struct span span;

	*spread = (struct spread){ 0 };
	for (dconn_node node = 0; node < timeline->node_count; node++) {
		if (!find_span(timeline, node, from, to, &span))
			continue;
		if (!count || span.length_us > spread->longest.length_us ||
		    (span.length_us == spread->longest.length_us &&
		     count_missing(timeline, node) > count_missing(timeline, spread->node)))
			*spread = (struct spread){ .longest = span, .node = node };
		spans[count++] = span;
	}
	qsort(spans, count, sizeof(*spans), compare_lengths);
	spread->median = spans[count ? (count - 1) / 2 : 0];
	free(spans);
	return count > 0;
}

bool timeline_spread(const struct timeline *timeline, enum startup_stage stage,
		     struct spread *spread)
{
	return find_spread(timeline, stages[stage].from, stages[stage].to, spread);
}

bool timeline_slowest(const struct timeline *timeline, dconn_node *node, uint64_t *lag_us)
{
	const unsigned goal =
		timeline->reached[MOMENT_FENCING] ? MOMENT_FENCING : MOMENT_INITIALIZED;
	const uint32_t started = timeline->reached[MOMENT_STARTED];
	struct spread spread;

	if (!find_spread(timeline, MOMENT_LAUNCHED, goal, &spread))
		return false;
	*node = spread.node;
	*lag_us = spread.longest.length_us - spread.median.length_us;
	return timeline->reached[goal] || (started && started < timeline->node_count);
}

uint64_t timeline_total_us(const struct timeline *timeline)
{
	struct spread spread;

	if (!timeline_is_complete(timeline))
		return 0;
	if (!find_spread(timeline, MOMENT_LAUNCHED, MOMENT_FENCED, &spread))
		find_spread(timeline, MOMENT_LAUNCHED, MOMENT_INITIALIZED, &spread);
	return spread.longest.length_us;
}
