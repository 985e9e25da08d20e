/*
 * Who talks to whom in a collective. Pure functions of a member's index and the group's size.
 *
 * The tree numbers its members in pre-order, so every subtree is one run of indices. Data joined on
 * the way up is then already in the members' order.
 */
#ifndef DCONN_LIB_SCHEDULE_H
#define DCONN_LIB_SCHEDULE_H

#include <stdint.h>

#define TREE_FANOUT 8

struct subtree {
	uint32_t root; /* its first index */
	uint32_t size;
};

struct tree_place {
	uint32_t parent; /* the root, index 0, is its own parent */
	uint32_t size;   /* of this member's subtree, itself included */
	unsigned child_count;
	struct subtree children[TREE_FANOUT]; /* ascending */
};

/* `index` is below `count`. */
struct tree_place schedule_tree(uint32_t index, uint32_t count);

#endif
