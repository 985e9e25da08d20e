#include "head/report/timeline.h"

#include "util/clock.h"
#include "util/must.h"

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

		if (at_us[moment])
			timeline->at_us[node][moment] =
				when_us > launched_us ? when_us - launched_us : 1;
	}
	if (timeline->at_us[node][MOMENT_FENCING] > timeline->all_fencing_us)
		timeline->all_fencing_us = timeline->at_us[node][MOMENT_FENCING];
}

/* A first fence over some of the ranks may end before other nodes begin theirs. */
static bool find(const struct timeline *timeline, dconn_node node, unsigned moment, uint64_t *at_us)
{
	const uint64_t *own = timeline->at_us[node];

	if (moment == MOMENT_LAUNCHED)
		*at_us = 0;
	else if (moment == MOMENT_ALL_FENCING)
		*at_us = timeline->all_fencing_us < own[MOMENT_FENCED] ? timeline->all_fencing_us
								       : own[MOMENT_FENCED];
	else
		*at_us = own[moment];
	return *at_us || moment == MOMENT_LAUNCHED;
}

bool timeline_span(const struct timeline *timeline, dconn_node node, unsigned from, unsigned to,
		   struct span *span)
{
	uint64_t start_us, end_us;

	if (!timeline->at_us || !find(timeline, node, from, &start_us) ||
	    !find(timeline, node, to, &end_us) || end_us < start_us)
		return false;
	*span = (struct span){ start_us, end_us - start_us };
	return true;
}

bool timeline_longest(const struct timeline *timeline, unsigned from, unsigned to,
		      struct span *span, dconn_node *node)
{
	bool found = false;

	for (dconn_node each = 0; each < timeline->node_count; each++) {
		struct span own;

		if (timeline_span(timeline, each, from, to, &own) &&
		    (!found || own.length_us > span->length_us)) {
			*span = own;
			*node = each;
			found = true;
		}
	}
	return found;
}
