#ifndef DCONN_TESTS_BLOCKS_H
#define DCONN_TESTS_BLOCKS_H

#include "../unit/unit.h"
#include "job/layout.h"
#include "util/text.h"

/* Nodes n0, n1... with `per_node` ranks each, in blocks. */
static inline struct layout layout_in_blocks(uint32_t nodes, uint32_t per_node)
{
	struct layout layout;

	assert_true(layout_init(&layout, nodes, nodes * per_node, NULL));
	for (dconn_node node = 0; node < nodes; node++)
		layout.hosts[node] = text_create("n%u", node);
	for (uint32_t rank = 0; rank < layout.rank_count; rank++)
		layout.node_of[rank] = rank / per_node;
	assert_true(layout_finish(&layout, NULL));
	return layout;
}

#endif
