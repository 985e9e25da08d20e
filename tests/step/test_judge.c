/* When a step must end, and above all when it must not. Three nodes with two ranks each. */
#include <signal.h>
#include <sys/wait.h>

#include "blocks.h"
#include "head/judge.h"

static struct layout layout;
static struct judge *judge;
static struct ending ending;
static const struct fence_group group = { { 7 } };

static int set_up(void **state)
{
	layout = layout_in_blocks(3, 2);
	judge = judge_create(&layout);
	return judge ? 0 : -1;
}

static int tear_down(void **state)
{
	judge_destroy(judge);
	layout_free(&layout);
	return 0;
}

static void start(dconn_node node)
{
	judge_on_progress(judge, node, (struct progress){ .started = 2, .active = 2 });
}

static void end_rank(uint32_t rank, enum rank_phase phase, int status)
{
	judge_on_exit(judge, (struct rank_exit){ rank, phase, status, false, 0 });
}

static void wait_for(dconn_node node, struct wait_name name, uint32_t first, uint32_t end)
{
	struct rank_set set = { malloc(sizeof(*set.runs)), 1 };

	set.runs[0] = (struct rank_run){ first, end };
	assert_true(judge_on_wait(judge, node, name, set, 0));
}

static void fence(dconn_node node, uint64_t generation, uint32_t first, uint32_t end)
{
	wait_for(node, (struct wait_name){ .id = 1, .group = group, .generation = generation },
		 first, end);
}

static bool may_go_on(void)
{
	return judge_verdict(judge, &ending) == VERDICT_GO_ON;
}

static bool is_guilty(void)
{
	return judge_verdict(judge, &ending) == VERDICT_END;
}

static void rank_that_never_started_counts_only_for_a_fence_that_needs_it(void **state)
{
	start(0);
	start(1);
	end_rank(4, RANK_NEW, 0);
	fence(0, 0, 0, 4);
	assert_true(may_go_on());
	fence(1, 0, 0, 6);
	assert_true(is_guilty());
	assert_contains(ending.cause, "rank 4 on n2 exited with status 0 before PMIx_Init");
	assert_int_equal(ending.status, 1);
	judge_on_wait_over(judge, 1, 1);
	assert_true(may_go_on());
}

static void rank_that_never_started_counts_for_its_neighbour(void **state)
{
	end_rank(1, RANK_NEW, W_EXITCODE(3, 0));
	assert_true(may_go_on());
	judge_on_progress(judge, 0, (struct progress){ .started = 1, .active = 1 });
	assert_true(is_guilty());
	assert_int_equal(ending.status, 3);
}

static void first_crash_is_named_while_any_rank_is_active(void **state)
{
	start(0);
	start(2);
	end_rank(5, RANK_ACTIVE, W_EXITCODE(0, SIGSEGV));
	end_rank(4, RANK_LOST, W_EXITCODE(1, 0));
	assert_true(is_guilty());
	assert_contains(ending.cause, "rank 5 on n2 was killed by signal 11");
	assert_int_equal(ending.status, 128 + SIGSEGV);
	end_rank(0, RANK_ACTIVE, 0);
	end_rank(1, RANK_ACTIVE, 0);
	assert_true(may_go_on());
}

static void ranks_that_were_told_to_end_may_take_their_time(void **state)
{
	start(0);
	judge_on_exit(judge, (struct rank_exit){ 2, RANK_ACTIVE, W_EXITCODE(0, SIGTERM), true, 0 });
	assert_int_equal(judge_verdict(judge, &ending), VERDICT_END_AFTER_GRACE);
	fence(0, 0, 0, 6);
	assert_true(is_guilty());
}

static void cancelled_step_is_left_to_the_launcher_at_first(void **state)
{
	start(0);
	fence(0, 0, 0, 6);
	judge_on_exit(judge, (struct rank_exit){ 2, RANK_ACTIVE, W_EXITCODE(0, SIGKILL), true, 0 });
	assert_int_equal(judge_verdict(judge, &ending), VERDICT_END_UNLESS_NEWS);
}

static void fence_that_ended_elsewhere_misses_nobody(void **state)
{
	start(0);
	assert_true(judge_on_fences_done(judge, group, 5));
	judge_on_progress(judge, 2, (struct progress){ .started = 2, .finalized = 2 });
	judge_on_left(judge, 2);
	fence(0, 4, 0, 6);
	assert_true(may_go_on());
	judge_on_wait_over(judge, 0, 1);
	fence(0, 5, 0, 6);
	assert_true(is_guilty());
	assert_contains(ending.cause, "rank 4 on n2 exited with status 0 after PMIx_Finalize");
}

static void fetch_from_a_finished_rank_is_answered_not_punished(void **state)
{
	dconn_node node;
	uint32_t id;

	start(1);
	wait_for(1, (struct wait_name){ .id = 9, .is_fetch = true }, 4, 5);
	assert_false(judge_take_futile_fetch(judge, &node, &id));
	end_rank(4, RANK_FINALIZED, 0);
	assert_true(may_go_on());
	assert_false(judge_take_futile_fetch(judge, &node, &id)); /* its agent still has the data */
	end_rank(5, RANK_FINALIZED, 0);
	assert_true(judge_take_futile_fetch(judge, &node, &id));
	assert_int_equal(node, 1);
	assert_int_equal(id, 9);
	assert_false(judge_take_futile_fetch(judge, &node, &id));
}

static void failed_link_counts_only_while_one_end_waits_and_both_live(void **state)
{
	start(0);
	start(1);
	assert_true(judge_on_unreachable(judge, 1, 2, "refused"));
	fence(0, 0, 0, 2);
	assert_true(may_go_on());
	fence(1, 0, 0, 4);
	assert_true(may_go_on()); /* it does not need the far node */
	judge_on_wait_over(judge, 1, 1);
	fence(1, 0, 2, 5);
	assert_true(is_guilty());
	assert_string_equal(ending.cause, "n2 cannot be reached from n1 (refused)");
	end_rank(4, RANK_FINALIZED, 0);
	end_rank(5, RANK_FINALIZED, 0);
	assert_true(is_guilty());
	assert_contains(ending.cause, "rank 4 on n2");
}

static void laggards_are_the_needed_nodes_that_have_not_started(void **state)
{
	char names[100];

	start(0);
	assert_false(judge_name_laggards(judge, names, sizeof(names)));
	fence(0, 0, 0, 4);
	assert_true(judge_name_laggards(judge, names, sizeof(names)));
	assert_string_equal(names, "n1");
	start(1);
	assert_false(judge_name_laggards(judge, names, sizeof(names)));
}

static void broken_fence_ends_the_step_if_nothing_else_explains_it(void **state)
{
	start(0);
	assert_true(judge_on_fences_done(judge, group, 1));
	judge_on_progress(judge, 2, (struct progress){ .started = 2, .finalized = 2 });
	judge_on_left(judge, 2);
	assert_true(judge_on_unreachable(judge, 0, 2, "it has left"));
	wait_for(0, (struct wait_name){ .id = 1, .group = group, .is_broken = true }, 0, 6);
	assert_int_equal(judge_verdict(judge, &ending), VERDICT_END_UNLESS_NEWS);
	assert_contains(ending.cause, "a fence failed on n0");
	judge_on_wait_over(judge, 0, 1);
	assert_true(may_go_on());
}

static void each_lost_rank_is_excused_once(void **state)
{
	uint32_t rank;

	start(0);
	fence(0, 0, 0, 6);
	assert_false(judge_has_excusable(judge));
	end_rank(5, RANK_ACTIVE, W_EXITCODE(0, SIGSEGV));
	judge_on_exit(judge, (struct rank_exit){ 2, RANK_ACTIVE, W_EXITCODE(0, SIGKILL), true, 0 });
	assert_true(judge_excuse_rank(judge, &rank, &ending));
	assert_int_equal(rank, 2);
	assert_true(judge_excuse_rank(judge, &rank, &ending));
	assert_int_equal(rank, 5);
	assert_false(judge_excuse_rank(judge, &rank, &ending));
	assert_true(may_go_on());
}

static void node_that_vanished_is_excused_with_its_ranks(void **state)
{
	start(0);
	start(1);
	fence(0, 0, 0, 6);
	judge_on_left(judge, 1);
	assert_true(may_go_on());
	assert_true(judge_on_unreachable(judge, 0, 1, "it has left"));
	assert_int_equal(judge_verdict(judge, &ending), VERDICT_NODE_LEFT);
	assert_int_equal(judge_node_that_left(judge), 1);
	judge_excuse_node(judge, 1);
	assert_true(may_go_on());
	assert_false(judge_has_excusable(judge));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(rank_that_never_started_counts_only_for_a_fence_that_needs_it),
		TEST(rank_that_never_started_counts_for_its_neighbour),
		TEST(first_crash_is_named_while_any_rank_is_active),
		TEST(ranks_that_were_told_to_end_may_take_their_time),
		TEST(cancelled_step_is_left_to_the_launcher_at_first),
		TEST(fence_that_ended_elsewhere_misses_nobody),
		TEST(fetch_from_a_finished_rank_is_answered_not_punished),
		TEST(failed_link_counts_only_while_one_end_waits_and_both_live),
		TEST(laggards_are_the_needed_nodes_that_have_not_started),
		TEST(broken_fence_ends_the_step_if_nothing_else_explains_it),
		TEST(each_lost_rank_is_excused_once),
		TEST(node_that_vanished_is_excused_with_its_ranks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
