#include "lib/schedule.h"

/* Shares the members below the root among its children, as evenly as can be. */
static struct tree_place split(struct subtree tree, uint32_t parent)
{
	struct tree_place place = { .parent = parent, .size = tree.size };
	uint32_t next = tree.root + 1, end = tree.root + tree.size;

	while (next < end) {
		uint32_t shares = TREE_FANOUT - place.child_count;
		uint32_t size = (end - next + shares - 1) / shares;

		place.children[place.child_count++] = (struct subtree){ next, size };
		next += size;
	}
	return place;
}

struct tree_place schedule_tree(uint32_t index, uint32_t count)
{
	struct subtree tree = { 0, count };
	struct tree_place place = split(tree, 0);

	while (tree.root != index) {
		uint32_t parent = tree.root;

		for (unsigned i = 0; i < place.child_count && place.children[i].root <= index; i++)
			tree = place.children[i];
		place = split(tree, parent);
	}
	return place;
}
