/* The tree of the collectives. */
#include "unit.h"

#include <dconn/dconn.h>

#include "lib/schedule.h"

/* The children share out the rest of the subtree, in order and evenly, and know their parent. */
static void check_place(uint32_t index, uint32_t count)
{
	const struct tree_place place = schedule_tree(index, count);
	uint32_t next = index + 1;

	assert_in_range(place.child_count, 0, TREE_FANOUT);
	for (unsigned i = 0; i < place.child_count; i++) {
		const struct subtree child = place.children[i];
		const struct tree_place theirs = schedule_tree(child.root, count);

		assert_int_equal(child.root, next);
		assert_in_range(place.children[0].size - child.size, 0, 1);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_small_tree_spans_its_members),
		cmocka_unit_test(a_few_members_all_report_to_the_root),
		cmocka_unit_test(the_largest_tree_is_shallow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
