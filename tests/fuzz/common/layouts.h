#ifndef DCONN_FUZZ_LAYOUTS_H
#define DCONN_FUZZ_LAYOUTS_H

#include "fuzz.h"
#include "job/layout.h"
#include "util/text.h"

/* Nodes n0, n1... with the ranks dealt out in turn. It is not finished. */
static inline struct layout layout_dealt(uint32_t nodes, uint32_t ranks)
{
	struct layout layout;

	require(layout_init(&layout, nodes, ranks, NULL));
	for (dconn_node node = 0; node < nodes; node++)
		layout.hosts[node] = text_create("n%u", node);
	for (uint32_t rank = 0; rank < ranks; rank++)
		layout.node_of[rank] = rank % nodes;
	return layout;
}

static inline struct layout layout_finished(uint32_t nodes, uint32_t ranks)
{
	struct layout layout = layout_dealt(nodes, ranks);

	require(layout_finish(&layout, NULL));
	return layout;
}

#endif
