#include "agent/pmix/queries/resolve.h"

#include <pmix.h>

#include "agent/core/other_steps.h"
#include "agent/local/process.h"

/* Of the next step that is known, whose name it gives. NULL after the last. */
static const struct layout *next_layout(struct reader *steps, const char **nspace)
{
	const struct layout *layout = NULL;

	while (!layout && steps->rest.size && !steps->failed)
		layout = other_steps_layout(&this_agent, *nspace = read_text(steps),
					    &(uint32_t){ 0 });
	return layout;
}

static struct rank_list ranks_on(const struct layout *layout, const char *host)
{
	for (dconn_node node = 0; node < layout->node_count; node++)
		if (strcmp(layout->hosts[node], host) == 0)
			return layout_ranks_on(layout, node);
	return (struct rank_list){ 0 };
}

pmix_status_t resolve_add_peers(struct info_list list, struct reader steps, const char *host)
{
	const struct layout *layout;
	pmix_proc_t *peers = NULL;
	const char *nspace;
	size_t count = 0;

	while ((layout = next_layout(&steps, &nspace))) {
		const struct rank_list ranks = ranks_on(layout, host);

		if (ranks.count)
			peers = must(reallocarray(peers, count + ranks.count, sizeof(*peers)));
		for (uint32_t i = 0; i < ranks.count; i++, count++)
			PMIX_LOAD_PROCID(&peers[count], nspace, ranks.ranks[i]);
	}
	if (!peers)
		return PMIX_ERR_NOT_FOUND;
	info_add(list, PMIX_QUERY_RESOLVE_PEERS, &(pmix_data_array_t){ PMIX_PROC, count, peers },
		 PMIX_DATA_ARRAY);
	free(peers);
	return PMIX_SUCCESS;
}

/* Whether a step that comes before `layout` has the host too. */
static bool is_repeat(struct reader steps, const struct layout *layout, const char *host)
{
	const struct layout *earlier;
	const char *nspace;

	while ((earlier = next_layout(&steps, &nspace)) && earlier != layout)
		if (ranks_on(earlier, host).count)
			return true;
	return false;
}

pmix_status_t resolve_add_hosts(struct info_list list, struct reader steps)
{
	struct reader rest = steps;
	struct writer hosts = { 0 };
	const struct layout *layout;
	const char *nspace;

	while ((layout = next_layout(&rest, &nspace)))
		for (dconn_node node = 0; node < layout->node_count; node++)
			if (!is_repeat(steps, layout, layout->hosts[node]))
				join_item(&hosts, layout->hosts[node]);
	if (!hosts.buffer)
		return PMIX_ERR_NOT_FOUND;
	info_add_joined(list, PMIX_QUERY_RESOLVE_NODE, &hosts);
	return PMIX_SUCCESS;
}
