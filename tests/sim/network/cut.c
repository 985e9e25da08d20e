#include "network/cut.h"

#include "arena.h"
#include "faults.h"
#include "random.h"
#include "record.h"
#include "scene.h"
#include "util/text.h"

#define SLOWEST_ROUNDS 4

static const struct cut *newest;

struct cut *cut_create(void)
{
	struct cut *cut = arena_allocate(1, sizeof(*cut));

	cut->sides = arena_allocate(scene.node_count, sizeof(*cut->sides));
	return cut;
}

static void append_side(struct dconn_error *line, const struct cut *cut, enum side side)
{
	for (dconn_node id = 0; id < scene.node_count; id++)
		if (cut->sides[id] == side)
			text_append(line->text, sizeof(line->text), " n%u", id);
}

static void trace_cut(const struct cut *cut)
{
	static const char *const effects[] = {
		[CUT_HOLDS] = "no packets", [CUT_SLOWS] = "slow packets", [CUT_REFUSES] = "no dials"
	};
	const char *arrow = !cut->inward ? "->" : !cut->outward ? "<-" : "<->";
	struct dconn_error line = { "" };

	for (enum medium medium = 0; medium < MEDIA; medium++)
		if (cut->media >> medium & 1)
			text_append(line.text, sizeof(line.text), " %s", medium_name(medium));
	text_append(line.text, sizeof(line.text), ":");
	append_side(&line, cut, SIDE_NEAR);
	text_append(line.text, sizeof(line.text), " %s", arrow);
	append_side(&line, cut, SIDE_FAR);
	if (cut->end != NEVER)
		text_append(line.text, sizeof(line.text), ", until %.6f",
			    (double)cut->end / SECOND);
	trace_line("FAULT: %s on%s", effects[cut->effect], line.text);
}

void cut_begin(struct cut *cut, enum cut_effect effect)
{
	cut->effect = effect;
	cut->older = newest;
	newest = cut;
	if (tracing)
		trace_cut(cut);
}

void cuts_clear(void)
{
	newest = NULL;
}

static bool lies_between(const struct cut *cut, const struct node *from, const struct node *to)
{
	const enum side start = cut->sides[from->id], goal = cut->sides[to->id];

	return (cut->outward && start == SIDE_NEAR && goal == SIDE_FAR) ||
	       (cut->inward && start == SIDE_FAR && goal == SIDE_NEAR);
}

static bool applies(const struct cut *cut, struct trip trip)
{
	return now() < cut->end && (cut->media >> trip.medium & 1) &&
	       lies_between(cut, trip.from, trip.to);
}

static sim_time departure_through(const struct cut *cut)
{
	if (cut->effect == CUT_SLOWS)
		return now() + random_magnitude(scene.round / 16, SLOWEST_ROUNDS * scene.round);
	return cut->effect == CUT_HOLDS ? cut->end : now();
}

sim_time trip_arrival(struct trip trip)
{
	sim_time departure = now();

	if (trip.from->life == LIFE_VANISHED)
		return NEVER;
	faults_on_packet(trip.from, trip.to);
	for (const struct cut *cut = newest; cut; cut = cut->older) {
		const sim_time through = applies(cut, trip) ? departure_through(cut) : 0;

		if (through > departure)
			departure = through;
	}
	return departure == NEVER ? NEVER : departure + delay_of_trip(trip);
}

bool trip_is_refused(struct trip trip)
{
	for (const struct cut *cut = newest; cut; cut = cut->older)
		if (cut->effect == CUT_REFUSES && applies(cut, trip))
			return true;
	return false;
}

static bool any_lasts_until(sim_time end, const struct node *a, const struct node *b)
{
	for (const struct cut *cut = newest; cut; cut = cut->older)
		if (cut->end >= end && (lies_between(cut, a, b) || lies_between(cut, b, a)))
			return true;
	return false;
}

bool cuts_ever_parted(const struct node *a, const struct node *b)
{
	return any_lasts_until(0, a, b);
}

bool cuts_part_for_good(const struct node *a, const struct node *b)
{
	return any_lasts_until(NEVER, a, b);
}
