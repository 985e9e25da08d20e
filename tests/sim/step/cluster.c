#include "step/cluster.h"

#include "arena.h"
#include "network/delay.h"
#include "random.h"
#include "record.h"
#include "scene.h"
#include "util/text.h"

#define MOST_RANKS_EACH 3

struct cluster cluster;

static void choose_layout(uint32_t node_count)
{
	const uint32_t rank_count =
		node_count + random_below((MOST_RANKS_EACH - 1) * node_count + 1);
	struct layout *layout = &cluster.layout;
	struct dconn_error error;

	CHECK(layout_init(layout, node_count, rank_count, &error), "%s", error.text);
	FOR_EACH_HOST(host) {
		host->id = (dconn_node)(host - cluster.hosts);
		CHECK(asprintf(&layout->hosts[host->id], "n%u", host->id) > 0, "no memory");
	}
	FOR_EACH_RANK(rank) {
		rank->number = (uint32_t)(rank - cluster.ranks);
		rank->host = &cluster.hosts[rank->number % node_count];
		rank->host->ranks |= RANK_BIT(rank->number);
		layout->node_of[rank->number] = rank->host->id;
	}
	CHECK(layout_finish(layout, &error), "%s", error.text);
}

static void set_scene(void)
{
	scene = (struct scene){ .node_count = cluster.layout.node_count + 1,
				.round = 100 * MILLISECOND,
				.fallback = !random_one_in(4) };
	scene.nodes = arena_allocate(scene.node_count, sizeof(*scene.nodes));
	for (dconn_node id = 0; id < scene.node_count; id++)
		scene.nodes[id].id = id;
	text_format(scene.backends, sizeof(scene.backends), "%s",
		    medium_name(random_one_in(2) ? MEDIUM_STREAM : random_below(BACKENDS)));
	delay_choose();
}

void cluster_choose(void)
{
	static const unsigned lost_after_seconds[] = { 6, 10, 20, 60 };
	static const enum scenario scenarios[] = { SCENARIO_HEALTHY,  SCENARIO_HEALTHY,
						   SCENARIO_DEATHS,   SCENARIO_DEATHS,
						   SCENARIO_TAKEOVER, SCENARIO_LAUNCH };
	const uint32_t most = random_one_in(4) ? MOST_HOSTS : 6;

	cluster.scenario = scenarios[random_below(COUNT_OF(scenarios))];
	cluster.goes_on = random_one_in(2);
	cluster.watching =
		random_one_in(4) ? random_below(WATCHING_NEVER + 1) : WATCHING_FOR_LISTENERS;
	cluster.ranks_listen = random_one_in(2);
	cluster.lost_after =
		lost_after_seconds[random_below(COUNT_OF(lost_after_seconds))] * SECOND;
	choose_layout((uint32_t)random_between(
		cluster.scenario == SCENARIO_TAKEOVER ? CANDIDATES : 1, most));
	if (cluster.scenario == SCENARIO_LAUNCH)
		cluster.late_host = cluster_random_host();
	set_scene();
	TRACE("%u ranks on %u nodes, on %s %s fallback; lost after %u s; the step %s%s",
	      cluster.layout.rank_count, cluster.layout.node_count, scene.backends,
	      scene.fallback ? "with" : "without", (unsigned)(cluster.lost_after / SECOND),
	      cluster.goes_on ? "goes on" : "does not go on",
	      cluster_is_watched() ? ", and is watched" : "");
}

struct host *cluster_random_host(void)
{
	return &cluster.hosts[random_below(cluster.layout.node_count)];
}

struct rank *cluster_random_rank(void)
{
	return &cluster.ranks[random_below(cluster.layout.rank_count)];
}

uint64_t cluster_all_ranks(void)
{
	return RANK_BIT(cluster.layout.rank_count) - 1;
}

bool cluster_is_watched(void)
{
	return cluster.watching == WATCHING_ALWAYS || (cluster.watching == WATCHING_FOR_LISTENERS &&
						       cluster.ranks_listen && cluster.goes_on);
}

bool cluster_have_ended(uint64_t ranks)
{
	FOR_EACH_RANK(rank)
		if (rank_is_in(rank, ranks) && !rank->has_ended)
			return false;
	return true;
}
