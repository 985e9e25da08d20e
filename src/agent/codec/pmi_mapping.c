#include "agent/codec/pmi_mapping.h"

#include "util/must.h"
#include "util/text.h"

struct block {
	uint32_t first_node, nodes, ranks_each;
};

/* How many ranks from `first` on share its node. */
static uint32_t run_at(const struct layout *layout, uint32_t first)
{
	uint32_t end = first;

	while (end < layout->rank_count && layout->node_of[end] == layout->node_of[first])
		end++;
	return end - first;
}

/* Clients take node 0 for where a round begins, so nodes are numbered as they first appear. */
static uint32_t *number_nodes(const struct layout *layout)
{
	uint32_t *number_of = must(calloc(layout->node_count, sizeof(*number_of)));
	uint32_t count = 0;

	for (uint32_t rank = 0; rank < layout->rank_count; rank++)
		if (layout_ranks_on(layout, layout->node_of[rank]).ranks[0] == rank)
			number_of[layout->node_of[rank]] = count++;
	return number_of;
}

/* The ranks of the first round, if all later ones repeat it. Else all ranks. */
static uint32_t find_period(const struct layout *layout)
{
	uint32_t period = run_at(layout, 0);

	while (period < layout->rank_count && layout->node_of[period] != layout->node_of[0])
		period++;
	for (uint32_t rank = period; rank < layout->rank_count; rank++)
		if (layout->node_of[rank] != layout->node_of[rank - period])
			return layout->rank_count;
	return period;
}

static struct block block_at(const struct layout *layout, const uint32_t *number_of, uint32_t rank)
{
	struct block block = { number_of[layout->node_of[rank]], 0, run_at(layout, rank) };

	while (run_at(layout, rank) == block.ranks_each &&
	       number_of[layout->node_of[rank]] == block.first_node + block.nodes) {
		block.nodes++;
		rank += block.ranks_each;
	}
	return block;
}

static bool is_full(const char text[PMI_MAPPING_SIZE])
{
	return strlen(text) == PMI_MAPPING_SIZE - 1;
}

bool pmi_mapping_of(const struct layout *layout, char text[PMI_MAPPING_SIZE])
{
	uint32_t *number_of = number_nodes(layout), period = find_period(layout);

	text_format(text, PMI_MAPPING_SIZE, "(vector");
	for (uint32_t rank = 0; rank < period && !is_full(text);) {
		struct block block = block_at(layout, number_of, rank);

		text_append(text, PMI_MAPPING_SIZE, ",(%u,%u,%u)", block.first_node, block.nodes,
			    block.ranks_each);
		rank += block.nodes * block.ranks_each;
	}
	text_append(text, PMI_MAPPING_SIZE, ")");
	free(number_of);
	return !is_full(text);
}
