/*
 * Watchers change their lists through the faults. Silence grows by one round at most, and never
 * gets long for a node that no fault has touched, however the watcher itself is paused. Once faults
 * stop, the living must be heard again, and the dead must fall silent.
 */
#include <dconn/watch.h>

#include "arena.h"
#include "faults.h"
#include "network/cut.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"
#include "workloads/workload.h"

#define MOST_WATCHERS 3
/* Time to connect, on each backend in turn. */
#define HEALTHY_ROUNDS 1
#define DEAD_ROUNDS 3

/* What a watcher knows of one node. */
struct sighting {
	bool is_watched;
	unsigned silent_rounds;
	unsigned old_pauses; /* of the watcher's, that were well over when it last heard the node */
	sim_time reported;
};

struct watcher {
	struct node *node;
	struct dconn_watch *watch;
	struct sighting *sightings; /* by node */
};

static bool is_healthy_for(const struct node *node, const struct node *watcher)
{
	return !nodes_are_parted(node, watcher) && !node->pauses &&
	       !(node->lost_links && watcher->lost_links) && !cuts_ever_parted(node, watcher);
}

static void on_round(void *context, dconn_node id, unsigned silent_ms)
{
	const struct watcher *watcher = context;
	const struct node *node = watcher->node;
	struct sighting *sighting = &watcher->sightings[id];
	const unsigned rounds = silent_ms / scene_round_ms();

	TRACE("n%u finds n%u silent for %u ms", node->id, id, silent_ms);
	CHECK(sighting->is_watched, "n%u hears of n%u, which it does not watch", node->id, id);
	CHECK(rounds <= sighting->silent_rounds + 1,
	      "n%u saw the silence of n%u leap from %u rounds to %u", node->id, id,
	      sighting->silent_rounds, rounds);
	if (is_healthy_for(&scene.nodes[id], node)) {
		CHECK(rounds <= HEALTHY_ROUNDS + node->pauses - sighting->old_pauses,
		      "n%u finds the healthy n%u silent for %u rounds", node->id, id, rounds);
		tallies[node->pauses ? TALLY_ROUNDS_AFTER_PAUSE : TALLY_HEALTHY_ROUNDS]++;
	}
	tallies[TALLY_SILENT_ROUNDS] += rounds >= DEAD_ROUNDS;
	if (!rounds)
		sighting->old_pauses = node->pauses - (node->paused_until + scene.round > now());
	sighting->silent_rounds = rounds;
	sighting->reported = now();
}

static void set_list(struct watcher *watcher, struct members list)
{
	for (dconn_node id = 0, i = 0; id < scene.node_count; id++) {
		struct sighting *sighting = &watcher->sightings[id];
		const bool is_listed = i < list.count && list.ids[i] == id;

		if (is_listed != sighting->is_watched) {
			TRACE("n%u %s n%u", watcher->node->id, is_listed ? "watches" : "lets go of",
			      id);
			*sighting = (struct sighting){ .is_watched = is_listed };
		}
		i += is_listed;
	}
	CHECK_OK(dconn_watch_set(watcher->watch, list.ids, list.count));
}

static struct members choose_list(const struct node *node)
{
	struct members list =
		scene_random_members(random_one_in(20) ? DCONN_MAX_WATCHED : 1 + random_below(3));
	uint32_t kept = 0;

	for (uint32_t i = 0; i < list.count; i++)
		if (list.ids[i] != node->id)
			list.ids[kept++] = list.ids[i];
	list.count = kept;
	return list;
}

static bool sees_the_truth(const struct watcher *watcher, const struct node *node)
{
	const struct sighting *sighting = &watcher->sightings[node->id];

	if (!sighting->is_watched || watcher->node->told_gone[node->id])
		return true;
	if (!node_is_alive(node))
		return sighting->silent_rounds >= DEAD_ROUNDS;
	return nodes_may_stay_apart(watcher->node, node) ||
	       (sighting->reported > scene.calm + scene.round && !sighting->silent_rounds);
}

static void run_watcher(void *argument)
{
	struct watcher *watcher = argument;
	const unsigned steps = 1 + random_below(4);

	CHECK_OK(dconn_watch_create(watcher->node->dc, scene_round_ms(), on_round, watcher,
				    &watcher->watch));
	for (unsigned step = 0; step < steps; step++) {
		set_list(watcher, choose_list(watcher->node));
		program_dawdle(2 * steps);
		if (random_one_in(3))
			faults_pause(watcher->node);
	}
	program_sleep_until(scene.calm, "the faults to end");
	for (dconn_node id = 0; id < scene.node_count; id++)
		while (!sees_the_truth(watcher, &scene.nodes[id]))
			program_sleep_until(now() + scene.round, "its watch to tell the truth");
	dconn_watch_destroy(watcher->watch);
	for (dconn_node id = 0; id < scene.node_count; id++)
		watcher->sightings[id].is_watched = false;
}

static void start(void)
{
	for (unsigned left = 1 + random_below(MOST_WATCHERS); left; left--) {
		struct watcher *watcher = arena_allocate(1, sizeof(*watcher));

		watcher->node = scene_random_node();
		watcher->sightings = arena_allocate(scene.node_count, sizeof(struct sighting));
		thread_create(watcher->node, run_watcher, watcher);
	}
}

const struct workload watch_workload = { .start = start };
