#include "scene.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "random.h"
#include "record.h"
#include "util/text.h"

struct scene scene;

/* Most faults of a protocol show on a few nodes, and small runs are cheap. */
static uint32_t choose_node_count(void)
{
	if (random_one_in(50))
		return MOST_NODES;
	if (random_one_in(25))
		return (uint32_t)random_between(17, MOST_NODES - 1);
	if (random_one_in(4))
		return (uint32_t)random_between(6, 16);
	return (uint32_t)random_between(2, 5);
}

/* One that is named twice counts once. */
static void choose_backends(void)
{
	do
		text_append(scene.backends, sizeof(scene.backends), "%s ",
			    medium_name(random_below(BACKENDS)));
	while (strlen(scene.backends) < sizeof(scene.backends) / 2 && random_one_in(2));
}

void scene_choose(void)
{
	static const unsigned rounds_ms[] = { 2, 20, 100, 250, 500, 1000 };

	scene = (struct scene){ .node_count = choose_node_count() };
	scene.nodes = arena_allocate(scene.node_count, sizeof(*scene.nodes));
	for (dconn_node id = 0; id < scene.node_count; id++)
		scene.nodes[id].id = id;
	scene.round = rounds_ms[random_below(COUNT_OF(rounds_ms))] * MILLISECOND;
	scene.calm = random_between(10, 50) * scene.round;
	choose_backends();
	scene.fallback = !random_one_in(3);
	scene.connect_seconds = (unsigned)random_between(1, 1 + scene.round * 8 / SECOND);
	scene.pool_threshold = random_one_in(4) ? random_magnitude(1, 256) : SIZE_MAX;
	tallies[TALLY_LARGEST_RUNS] += scene.node_count == MOST_NODES;
	TRACE("%u nodes on %s%s fallback; connects may take %u s; rounds of %u ms; %s pool; "
	      "faults for %" PRIu64 " ms",
	      scene.node_count, scene.backends, scene.fallback ? "with" : "without",
	      scene.connect_seconds, scene_round_ms(),
	      scene.pool_threshold == SIZE_MAX ? "no" : "a", scene.calm / MILLISECOND);
}

unsigned scene_round_ms(void)
{
	return (unsigned)(scene.round / MILLISECOND);
}

struct node *scene_random_node(void)
{
	return &scene.nodes[random_below(scene.node_count)];
}

struct node *scene_random_peer(const struct node *node)
{
	return &scene.nodes[(node->id + 1 + random_below(scene.node_count - 1)) % scene.node_count];
}

struct members scene_random_members(uint32_t count)
{
	struct members members = { .ids = arena_allocate(count, sizeof(*members.ids)) };

	for (dconn_node id = 0; id < scene.node_count; id++)
		if (random_below(scene.node_count - id) < count - members.count)
			members.ids[members.count++] = id;
	return members;
}

bool members_have_pair(struct members members,
		       bool (*test)(const struct node *a, const struct node *b))
{
	for (uint32_t i = 0; i < members.count; i++)
		for (uint32_t j = 0; j <= i; j++)
			if (test(&scene.nodes[members.ids[i]], &scene.nodes[members.ids[j]]))
				return true;
	return false;
}

struct members members_alive(struct members members)
{
	struct members alive = { .ids = arena_allocate(members.count, sizeof(*alive.ids)) };

	for (uint32_t i = 0; i < members.count; i++)
		if (node_is_alive(&scene.nodes[members.ids[i]]))
			alive.ids[alive.count++] = members.ids[i];
	return alive;
}
