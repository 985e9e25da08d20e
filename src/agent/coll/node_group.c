#include "agent/coll/node_group.h"

#include <search.h>
#include <sodium.h>

#include "agent/core/report.h"

static int compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct fence_group));
}

static struct node_group *create(struct fence_group id, const bool takes_part[],
				 uint32_t node_count)
{
	struct node_group *made = NEW(struct node_group, .id = id);
	size_t count = 0;

	for (dconn_node node = 0; node < node_count; node++)
		count += takes_part[node];
	made->nodes = must(calloc(count + 1, sizeof(*made->nodes)));
	for (dconn_node node = 0; node < node_count; node++)
		if (takes_part[node])
			made->nodes[made->count++] = node;
	return made;
}

static struct node_group *find_or_add(struct node_groups *groups, const struct layout *layout,
				      const struct rank_set *ranks)
{
	bool *takes_part = must(calloc(layout->node_count, sizeof(*takes_part)));
	struct node_group *const *found;
	struct fence_group id;

	for (uint32_t i = 0; i < ranks->run_count; i++)
		for (uint32_t rank = ranks->runs[i].first; rank < ranks->runs[i].end; rank++)
			takes_part[layout->node_of[rank]] = true;
	crypto_generichash(id.bytes, sizeof(id.bytes), (const uint8_t *)takes_part,
			   layout->node_count * sizeof(*takes_part), NULL, 0);
	found = tfind(&id, &groups->all, compare_ids);
	if (!found)
		found = must(tsearch(create(id, takes_part, layout->node_count), &groups->all,
				     compare_ids));
	free(takes_part);
	return *found;
}

struct node_group *node_group_of(struct node_groups *groups, const struct layout *layout,
				 const struct rank_set *ranks)
{
	if (ranks->runs[0].end - ranks->runs[0].first != layout->rank_count)
		return find_or_add(groups, layout, ranks);
	if (!groups->whole_job)
		groups->whole_job = find_or_add(groups, layout, ranks);
	return groups->whole_job;
}

void node_group_count(struct node_groups *groups, struct node_group *nodes, bool has_succeeded)
{
	nodes->successes += has_succeeded;
	nodes->has_timed_out = !has_succeeded;
	if (!nodes->is_unreported)
		SLIST_INSERT_HEAD(&groups->unreported, nodes, unreported);
	nodes->is_unreported = true;
}

uint64_t node_group_generation(const struct node_group *nodes, bool has_limit)
{
	return 2 * nodes->successes + !has_limit;
}

void node_groups_report(struct node_groups *groups, struct agent *agent)
{
	struct node_group *nodes;

	while ((nodes = SLIST_FIRST(&groups->unreported))) {
		const uint64_t generation = 2 * nodes->successes + nodes->has_timed_out;

		SLIST_REMOVE_HEAD(&groups->unreported, unreported);
		nodes->is_unreported = false;
		report_fact(agent, &(struct fact){ FACT_FENCES_DONE,
						   .wait = { .group = nodes->id,
							     .generation = generation } });
	}
}
