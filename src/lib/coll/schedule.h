/*
 * Who talks to whom in a collective. Pure functions of a member's index and the group's size.
 *
 * The tree of a group numbers its members in pre-order, so every subtree is one run of indices.
 * Data joined on the way up is then already in the members' order.
 */
#ifndef DCONN_LIB_COLL_SCHEDULE_H
#define DCONN_LIB_COLL_SCHEDULE_H

#include <dconn/barrier.h>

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

/* A member's counters are numbered in the order in which it waits for them. Each has one writer. */
struct barrier_step {
	enum {
		STEP_SIGNAL,
		STEP_AWAIT
	} action;
	uint32_t member;  /* the index of the other end */
	uint32_t counter; /* among those of the member that waits */
};

/* One pass through a barrier. Returns the number of steps, and fills `steps` unless it is NULL. */
uint32_t schedule_barrier(enum dconn_barrier_algorithm algorithm, uint32_t index, uint32_t count,
			  struct barrier_step *steps);

#endif
