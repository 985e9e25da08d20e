#include "lib/coll/schedule.h"

#include <sys/param.h>

/* The size of a child's full subtree, in the lowest tree that has room for `size` members. */
static uint32_t full_subtree(uint32_t size)
{
	uint32_t full = 1;

	while (full * TREE_FANOUT + 1 < size)
		full = full * TREE_FANOUT + 1;
	return full;
}

/*
 * Fills the first children's subtrees, and keeps one member for each later child. Few members then
 * have children, and each of those costs a wake-up more than a leaf does.
 */
static struct tree_place split(struct subtree tree, uint32_t parent)
{
	struct tree_place place = { .parent = parent, .size = tree.size };
	const uint32_t end = tree.root + tree.size, full = full_subtree(tree.size);
	uint32_t next = tree.root + 1;

	while (next < end) {
		const uint32_t later = TREE_FANOUT - 1 - place.child_count;
		const uint32_t size = end - next > later ? MIN(full, end - next - later) : 1;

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

struct plan {
	struct barrier_step *steps; /* NULL to count only */
	uint32_t length;
	uint32_t counters;
};

static void add_step(struct plan *plan, struct barrier_step step)
{
	if (plan->steps)
		plan->steps[plan->length] = step;
	plan->length++;
}

static void add_signal(struct plan *plan, uint32_t member, uint32_t counter)
{
	add_step(plan, (struct barrier_step){ STEP_SIGNAL, member, counter });
}

static void add_await(struct plan *plan, uint32_t member)
{
	add_step(plan, (struct barrier_step){ STEP_AWAIT, member, plan->counters++ });
}

/* Members are numbered level by level, so a member's children are consecutive from this index. */
static uint32_t first_child(uint32_t index, uint32_t fanout)
{
	return index * fanout + 1;
}

static uint32_t count_children(uint32_t index, uint32_t count, uint32_t fanout)
{
	const uint64_t first = (uint64_t)index * fanout + 1;

	if (first >= count)
		return 0;
	return count - first < fanout ? (uint32_t)(count - first) : fanout;
}

/* Waits for the children, signals the parent and waits for it, then releases the children. */
static void plan_tree(struct plan *plan, uint32_t index, uint32_t count, uint32_t fanout)
{
	const uint32_t children = count_children(index, count, fanout);

	for (uint32_t i = 0; i < children; i++)
		add_await(plan, first_child(index, fanout) + i);
	if (index) {
		add_signal(plan, (index - 1) / fanout, (index - 1) % fanout);
		add_await(plan, (index - 1) / fanout);
	}
	for (uint32_t i = 0; i < children; i++) {
		const uint32_t child = first_child(index, fanout) + i;

		add_signal(plan, child, count_children(child, count, fanout));
	}
}

static void plan_dissemination(struct plan *plan, uint32_t index, uint32_t count)
{
	for (uint32_t distance = 1; distance < count; distance *= 2) {
		add_signal(plan, (index + distance) % count, plan->counters);
		add_await(plan, (index + count - distance) % count);
	}
}

uint32_t schedule_barrier(enum dconn_barrier_algorithm algorithm, uint32_t index, uint32_t count,
			  struct barrier_step *steps)
{
	struct plan plan = { .steps = steps };

	switch (algorithm) {
	case DCONN_BARRIER_LINEAR: /* a tree in which all are the root's children */
		plan_tree(&plan, index, count, UINT32_MAX);
		break;
	case DCONN_BARRIER_TREE:
		plan_tree(&plan, index, count, 2);
		break;
	case DCONN_BARRIER_DISSEMINATION:
		plan_dissemination(&plan, index, count);
		break;
	}
	return plan.length;
}
