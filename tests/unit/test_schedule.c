/* The tree of the collectives, and the schedules of the barriers. */
#include "unit.h"

#include <dconn/dconn.h>

#include "lib/coll/schedule.h"

/*
 * The children share out the rest of the subtree, in order, and know their parent. All but one are
 * as large as the first, or are leaves.
 */
static void check_place(uint32_t index, uint32_t count)
{
	const struct tree_place place = schedule_tree(index, count);
	uint32_t next = index + 1;

	assert_in_range(place.child_count, 0, TREE_FANOUT);
	for (unsigned i = 0; i < place.child_count; i++) {
		const struct subtree child = place.children[i];
		const struct tree_place theirs = schedule_tree(child.root, count);

		assert_int_equal(child.root, next);
		if (i > 0 && child.size > 1)
			assert_int_equal(place.children[i - 1].size, place.children[0].size);
		assert_in_range(child.size, 1, place.children[0].size);
		assert_int_equal(theirs.parent, index);
		assert_int_equal(theirs.size, child.size);
		next += child.size;
	}
	assert_int_equal(next, index + place.size);
}

static unsigned depth_of(uint32_t index, uint32_t count)
{
	unsigned depth = 0;

	for (; index != 0; depth++) {
		const uint32_t parent = schedule_tree(index, count).parent;

		assert_true(parent < index);
		index = parent;
	}
	return depth;
}

static void every_small_tree_spans_its_members(void **state)
{
	for (uint32_t count = 1; count <= 600; count++) {
		assert_int_equal(schedule_tree(0, count).parent, 0);
		assert_int_equal(schedule_tree(0, count).size, count);
		for (uint32_t index = 0; index < count; index++)
			check_place(index, count);
	}
}

static void a_few_members_all_report_to_the_root(void **state)
{
	for (uint32_t index = 1; index <= TREE_FANOUT; index++)
		assert_int_equal(depth_of(index, TREE_FANOUT + 1), 1);
}

static void no_tree_is_deeper_than_it_must_be(void **state)
{
	uint32_t room = 1;

	for (unsigned count = 1, depth = 0; count <= 600; count++) {
		if (count > room) {
			room = room * TREE_FANOUT + 1;
			depth++;
		}
		for (uint32_t index = 0; index < count; index++)
			assert_in_range(depth_of(index, count), 0, depth);
	}
}

static void the_largest_tree_is_shallow(void **state)
{
	unsigned limit = 0;

	for (uint64_t members = 1; members < DCONN_MAX_NODES; members = members * TREE_FANOUT + 1)
		limit++;
	for (uint32_t index = 0; index < DCONN_MAX_NODES; index += 257) {
		check_place(index, DCONN_MAX_NODES);
		assert_in_range(depth_of(index, DCONN_MAX_NODES), 0, limit);
	}
	check_place(DCONN_MAX_NODES - 1, DCONN_MAX_NODES);
}

#define MOST 64

/*
 * A barrier run on paper. A set of members is a mask, and a signal tells whom its
 * sender heard of.
 */
struct paper {
	struct barrier_step steps[MOST][2 * MOST];
	uint32_t length[MOST], next[MOST];
	uint64_t heard[MOST];
	struct {
		uint64_t news; /* 0 until it is signalled */
		uint32_t writer;
	} counters[MOST][MOST];
};

/* False if the member has ended, or must wait. */
static bool take_step(struct paper *paper, uint32_t index)
{
	const struct barrier_step *step = &paper->steps[index][paper->next[index]];

	if (paper->next[index] == paper->length[index])
		return false;
	assert_int_not_equal(step->member, index);
	if (step->action == STEP_SIGNAL) {
		assert_int_equal(paper->counters[step->member][step->counter].news, 0);
		paper->counters[step->member][step->counter].news = paper->heard[index];
		paper->counters[step->member][step->counter].writer = index;
	} else if (paper->counters[index][step->counter].news) {
		assert_int_equal(paper->counters[index][step->counter].writer, step->member);
		paper->heard[index] |= paper->counters[index][step->counter].news;
	} else {
		return false;
	}
	paper->next[index]++;
	return true;
}

static void check_barrier(enum dconn_barrier_algorithm algorithm, uint32_t count)
{
	static struct paper paper;
	bool moved = true;

	memset(&paper, 0, sizeof(paper));
	for (uint32_t index = 0; index < count; index++) {
		paper.length[index] = schedule_barrier(algorithm, index, count, paper.steps[index]);
		paper.heard[index] = UINT64_C(1) << index;
	}
	while (moved) {
		moved = false;
		for (uint32_t index = 0; index < count; index++)
			moved |= take_step(&paper, index);
	}
	for (uint32_t index = 0; index < count; index++) {
		assert_int_equal(paper.next[index], paper.length[index]);
		assert_int_equal(paper.heard[index], UINT64_MAX >> (MOST - count));
	}
}

static void in_every_barrier_each_member_hears_of_all(void **state)
{
	for (uint32_t count = 1; count <= MOST; count++) {
		check_barrier(DCONN_BARRIER_LINEAR, count);
		check_barrier(DCONN_BARRIER_TREE, count);
		check_barrier(DCONN_BARRIER_DISSEMINATION, count);
	}
}

static void the_largest_barriers_have_the_steps_of_their_kind(void **state)
{
	const uint32_t count = DCONN_MAX_NODES;

	assert_int_equal(schedule_barrier(DCONN_BARRIER_LINEAR, 0, count, NULL), 2 * (count - 1));
	for (uint32_t index = 1; index < count; index += 4095) {
		assert_int_equal(schedule_barrier(DCONN_BARRIER_LINEAR, index, count, NULL), 2);
		assert_in_range(schedule_barrier(DCONN_BARRIER_TREE, index, count, NULL), 2, 6);
		assert_int_equal(schedule_barrier(DCONN_BARRIER_DISSEMINATION, index, count, NULL),
				 2 * 20);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_small_tree_spans_its_members),
		cmocka_unit_test(a_few_members_all_report_to_the_root),
		cmocka_unit_test(no_tree_is_deeper_than_it_must_be),
		cmocka_unit_test(the_largest_tree_is_shallow),
		cmocka_unit_test(in_every_barrier_each_member_hears_of_all),
		cmocka_unit_test(the_largest_barriers_have_the_steps_of_their_kind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
