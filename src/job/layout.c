#include "job/layout.h"

#include <sys/param.h>

#include "job/rank_set.h"
#include "util/must.h"
#include "util/text.h"

bool layout_init(struct layout *layout, uint32_t node_count, uint32_t rank_count,
		 struct dconn_error *error)
{
	*layout = (struct layout){ 0 };
	if (!node_count || node_count > DCONN_MAX_NODES)
		return error_set(error, "a step has from 1 to %u nodes, not %u", DCONN_MAX_NODES,
				 node_count);
	if (rank_count < node_count || rank_count > MAX_RANKS)
		return error_set(error, "a step on %u nodes has from %u to %u ranks, not %u",
				 node_count, node_count, MAX_RANKS, rank_count);
	layout->hosts = must(calloc(node_count, sizeof(*layout->hosts)));
	layout->node_of = must(malloc(rank_count * sizeof(*layout->node_of)));
	layout->app_of = must(calloc(rank_count, sizeof(*layout->app_of)));
	layout->by_node = must(calloc(rank_count, sizeof(*layout->by_node)));
	layout->first_of = must(calloc(node_count + 1, sizeof(*layout->first_of)));
	layout->node_count = node_count;
	layout->rank_count = rank_count;
	for (uint32_t rank = 0; rank < rank_count; rank++)
		layout->node_of[rank] = node_count;
	return true;
}

void layout_count_apps(struct layout *layout)
{
	uint32_t *sizes = must(calloc(layout->rank_count + 1, sizeof(*sizes)));

	for (uint32_t rank = 0; rank < layout->rank_count; rank++)
		layout->app_count = MAX(layout->app_count, layout->app_of[rank] + 1);
	if (layout->app_count > 1 && !layout->app_rank_of)
		layout->app_rank_of = must(calloc(layout->rank_count + 1, sizeof(uint32_t)));
	for (uint32_t rank = 0; layout->app_rank_of && rank < layout->rank_count; rank++)
		layout->app_rank_of[rank] = sizes[layout->app_of[rank]]++;
	free(sizes);
}

uint32_t layout_app_rank(const struct layout *layout, uint32_t rank)
{
	return layout->app_rank_of ? layout->app_rank_of[rank] : rank;
}

/* A counting sort: `first_of` holds each node's count, then its end, and at last its start. */
bool layout_finish(struct layout *layout, struct dconn_error *error)
{
	uint32_t end = 0;

	for (uint32_t rank = 0; rank < layout->rank_count; rank++) {
		if (layout->node_of[rank] >= layout->node_count ||
		    layout->app_of[rank] >= layout->rank_count)
			return error_set(error, "rank %u has no node or no application", rank);
		layout->first_of[layout->node_of[rank]]++;
	}
	for (dconn_node node = 0; node < layout->node_count; node++) {
		uint32_t count = layout->first_of[node];

		if (!layout->hosts[node])
			return error_set(error, "node %u has no name", node);
		if (!count || count > MAX_RANKS_PER_NODE)
			return error_set(error, "a node has from 1 to %u ranks, but %s has %u",
					 MAX_RANKS_PER_NODE, layout->hosts[node], count);
		end += count;
		layout->first_of[node] = end;
	}
	layout->first_of[layout->node_count] = end;
	for (uint32_t rank = layout->rank_count; rank-- > 0;)
		layout->by_node[--layout->first_of[layout->node_of[rank]]] = rank;
	layout_count_apps(layout);
	return true;
}

void layout_free(struct layout *layout)
{
	for (dconn_node node = 0; node < layout->node_count; node++)
		free(layout->hosts[node]);
	free(layout->hosts);
	free(layout->node_of);
	free(layout->app_of);
	free(layout->app_rank_of);
	free(layout->by_node);
	free(layout->first_of);
	*layout = (struct layout){ 0 };
}

struct rank_list layout_ranks_on(const struct layout *layout, dconn_node node)
{
	return (struct rank_list){ layout->by_node + layout->first_of[node],
				   layout->first_of[node + 1] - layout->first_of[node] };
}

uint32_t rank_list_find(struct rank_list list, uint32_t rank)
{
	const uint32_t *found = bsearch(&rank, list.ranks, list.count, sizeof(rank), compare_u32);

	return found ? (uint32_t)(found - list.ranks) : list.count;
}

void layout_write(const struct layout *layout, struct writer *writer)
{
	write_u32(writer, layout->node_count);
	write_u32(writer, layout->rank_count);
	for (dconn_node node = 0; node < layout->node_count; node++)
		write_text(writer, layout->hosts[node]);
	for (uint32_t rank = 0; rank < layout->rank_count; rank++) {
		write_u32(writer, layout->node_of[rank]);
		write_u32(writer, layout->app_of[rank]);
	}
}

bool layout_read(struct layout *layout, struct reader *reader, struct dconn_error *error)
{
	uint32_t node_count = read_count(reader, sizeof(uint32_t));
	uint32_t rank_count = read_count(reader, 2 * sizeof(uint32_t));

	if (!layout_init(layout, node_count, rank_count, error))
		return false;
	for (dconn_node node = 0; node < node_count; node++)
		layout->hosts[node] = strdup(read_text(reader));
	for (uint32_t rank = 0; rank < rank_count; rank++) {
		layout->node_of[rank] = read_u32(reader);
		layout->app_of[rank] = read_u32(reader);
	}
	return reader->failed ? error_set(error, "the layout is cut short")
			      : layout_finish(layout, error);
}
