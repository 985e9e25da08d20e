/*
 * The error manager's policy: when a step must end, and above all when it must not. Three nodes
 * with two ranks each.
 */
#include <signal.h>
#include <sys/wait.h>

#include "blocks.h"
#include "config/limits.h"
#include "errmgr/policy.h"

static struct layout layout;
static struct evidence evidence;
static struct verdict verdict; /* the latest */
static const struct fence_group group = { { 7 } };

#define TELL(...) evidence_add(&evidence, &(struct fact){ __VA_ARGS__ }, 0)

static int set_up(void **state)
{
	layout = layout_in_blocks(3, 2);
	evidence_init(&evidence, &layout);
	return 0;
}

static int tear_down(void **state)
{
	evidence_clear(&evidence);
	layout_free(&layout);
	return 0;
}

static void start(dconn_node node)
{
	TELL(FACT_PROGRESS, node, .progress = { .started = 2, .active = 2 });
}

static void end_rank(uint32_t rank, enum rank_phase phase, int status)
{
	TELL(FACT_EXIT, layout.node_of[rank], .exit = { rank, phase, .status = status });
}

/* By a signal from the launcher. */
static void kill_rank(uint32_t rank, int signal_number)
{
	TELL(FACT_EXIT, layout.node_of[rank],
	     .exit = { rank, RANK_ACTIVE, W_EXITCODE(0, signal_number), .signalled = true });
}

/* Its ranks took part in so many fences. */
static void finish_node_2(uint64_t fences)
{
	TELL(FACT_FENCES_DONE, 2, .wait = { .group = group, .generation = fences });
	TELL(FACT_PROGRESS, 2, .progress = { .started = 2, .finalized = 2 });
	end_rank(4, RANK_FINALIZED, 0);
	end_rank(5, RANK_FINALIZED, 0);
	TELL(FACT_CLOSED, .node = 2);
}

static void wait_for(dconn_node node, struct wait_name name, uint32_t first, uint32_t end)
{
	TELL(FACT_WAIT, node, .wait = name, .ranks = { &(struct rank_run){ first, end }, 1 });
}

static void fence(dconn_node node, uint64_t generation, uint32_t first, uint32_t end)
{
	wait_for(node, (struct wait_name){ .id = 1, .group = group, .generation = generation },
		 first, end);
}

static void end_wait(dconn_node node)
{
	TELL(FACT_WAIT_OVER, node, .wait.id = 1);
}

static const struct known_wait *oldest_wait(void)
{
	return TAILQ_FIRST(&evidence.waits);
}

static enum verdict_kind decide(bool goes_on)
{
	verdict = policy_verdict(&evidence, goes_on);
	return verdict.kind;
}

static bool may_go_on(void)
{
	return decide(false) == VERDICT_NONE;
}

static bool ends_after(unsigned hold_ms)
{
	return decide(false) == VERDICT_END && verdict.hold_ms == hold_ms;
}

static bool must_end(void)
{
	return ends_after(LIMIT_VERDICT_MS);
}

static void rank_that_never_started_counts_only_for_a_fence_that_needs_it(void **state)
{
	start(0);
	start(1);
	end_rank(4, RANK_NEW, 0);
	fence(0, 0, 0, 4);
	assert_true(may_go_on());
	fence(1, 0, 0, 6);
	assert_true(must_end());
	assert_contains(verdict.ending.cause, "rank 4 on n2 exited with status 0 before PMIx_Init");
	assert_int_equal(verdict.ending.status, 1);
	end_wait(1);
	assert_true(may_go_on());
}

static void rank_that_never_started_counts_for_its_neighbour(void **state)
{
	end_rank(1, RANK_NEW, W_EXITCODE(3, 0));
	assert_true(may_go_on());
	TELL(FACT_PROGRESS, 0, .progress = { .started = 1, .active = 1 });
	assert_true(must_end());
	assert_int_equal(verdict.ending.status, 3);
}

static void first_crash_is_named_while_any_rank_is_active(void **state)
{
	start(0);
	start(2);
	end_rank(5, RANK_ACTIVE, W_EXITCODE(0, SIGSEGV));
	end_rank(4, RANK_LOST, W_EXITCODE(1, 0));
	assert_true(must_end());
	assert_contains(verdict.ending.cause, "rank 5 on n2 was killed by signal 11");
	assert_int_equal(verdict.ending.status, 128 + SIGSEGV);
	end_rank(0, RANK_ACTIVE, 0);
	end_rank(1, RANK_ACTIVE, 0);
	assert_true(may_go_on());
}

static void ranks_that_were_told_to_end_may_take_their_time(void **state)
{
	start(0);
	kill_rank(2, SIGTERM);
	assert_true(ends_after(LIMIT_CHECKPOINT_MS));
	fence(0, 0, 0, 6);
	assert_true(must_end());
}

static void cancelled_step_is_left_to_the_launcher_at_first(void **state)
{
	start(0);
	fence(0, 0, 0, 6);
	kill_rank(2, SIGKILL);
	assert_true(ends_after(LIMIT_CAUSE_MS));
}

static void fence_that_ended_elsewhere_misses_nobody(void **state)
{
	start(0);
	finish_node_2(5);
	fence(0, 4, 0, 6);
	assert_true(may_go_on());
	end_wait(0);
	fence(0, 5, 0, 6);
	assert_true(must_end());
	assert_contains(verdict.ending.cause,
			"rank 4 on n2 exited with status 0 after PMIx_Finalize");
}

static void get_from_a_finished_rank_fails_and_ends_nothing(void **state)
{
	start(1);
	wait_for(1, (struct wait_name){ .id = 9, .kind = WAIT_GET }, 4, 5);
	assert_false(policy_is_futile(&evidence, oldest_wait()));
	end_rank(4, RANK_FINALIZED, 0);
	assert_true(may_go_on());
	assert_false(policy_is_futile(&evidence, oldest_wait())); /* its agent still has the data */
	end_rank(5, RANK_FINALIZED, 0);
	assert_true(policy_is_futile(&evidence, oldest_wait()));
	assert_true(may_go_on());
}

static void failed_link_counts_only_while_one_end_waits_and_both_live(void **state)
{
	start(0);
	start(1);
	TELL(FACT_UNREACHABLE, 1, .subject = 2, .why = "refused");
	fence(0, 0, 0, 2);
	assert_true(may_go_on());
	fence(1, 0, 0, 4);
	assert_true(may_go_on()); /* it does not need the far node */
	end_wait(1);
	fence(1, 0, 2, 5);
	assert_true(must_end());
	assert_string_equal(verdict.ending.cause, "n2 cannot be reached from n1 (refused)");
	end_rank(4, RANK_FINALIZED, 0);
	end_rank(5, RANK_FINALIZED, 0);
	assert_true(must_end());
	assert_contains(verdict.ending.cause, "rank 4 on n2");
}

static void broken_fence_ends_the_step_if_nothing_else_explains_it(void **state)
{
	start(0);
	finish_node_2(1);
	TELL(FACT_UNREACHABLE, 0, .subject = 2, .why = "it has left");
	wait_for(0, (struct wait_name){ .id = 1, .group = group, .is_broken = true }, 0, 6);
	assert_true(ends_after(LIMIT_CAUSE_MS));
	assert_contains(verdict.ending.cause, "a fence failed on n0");
	end_wait(0);
	assert_true(may_go_on());
}

static void step_goes_on_if_a_rank_died_in_finalize_and_broke_a_fence(void **state)
{
	start(0);
	TELL(FACT_FENCES_DONE, 2, .wait = { .group = group, .generation = 1 });
	end_rank(4, RANK_FINALIZED, 0);
	end_rank(5, RANK_FINALIZED, W_EXITCODE(0, SIGSEGV));
	fence(0, 0, 0, 6);
	assert_int_equal(decide(true), VERDICT_NONE); /* the message may be on its way */
	wait_for(0, (struct wait_name){ .id = 1, .group = group, .is_broken = true }, 0, 6);
	assert_int_equal(decide(true), VERDICT_LOSE_RANK);
	assert_int_equal(verdict.id, 5);
	evidence_give_up(&evidence, false, 5);
	assert_int_equal(decide(true), VERDICT_NONE);
}

static void each_lost_rank_is_given_up_once(void **state)
{
	static const uint32_t lost[] = { 2, 5 };

	start(0);
	fence(0, 0, 0, 6);
	assert_int_equal(decide(true), VERDICT_NONE);
	end_rank(5, RANK_ACTIVE, W_EXITCODE(0, SIGSEGV));
	kill_rank(2, SIGKILL);
	for (size_t i = 0; i < COUNT_OF(lost); i++) {
		assert_int_equal(decide(true), VERDICT_LOSE_RANK);
		assert_int_equal(verdict.id, lost[i]);
		evidence_give_up(&evidence, false, lost[i]);
	}
	assert_int_equal(decide(true), VERDICT_NONE);
}

static void node_that_vanished_is_given_up_with_its_ranks_once_it_is_awaited(void **state)
{
	start(0);
	start(1);
	TELL(FACT_CLOSED, .node = 1);
	assert_true(may_go_on());
	fence(0, 0, 0, 6);
	assert_int_equal(decide(true), VERDICT_LOSE_NODE);
	assert_int_equal(verdict.id, 1);
	evidence_give_up(&evidence, true, 1);
	assert_true(evidence_ranks_ended(&evidence, 1));
	assert_int_equal(decide(true), VERDICT_NONE);
}

static void node_cannot_report_the_exit_of_another_nodes_rank(void **state)
{
	start(0);
	TELL(FACT_EXIT, 1, .exit = { 4, RANK_ACTIVE, .status = W_EXITCODE(1, 0) });
	assert_true(may_go_on());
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
		TEST(get_from_a_finished_rank_fails_and_ends_nothing),
		TEST(failed_link_counts_only_while_one_end_waits_and_both_live),
		TEST(broken_fence_ends_the_step_if_nothing_else_explains_it),
		TEST(step_goes_on_if_a_rank_died_in_finalize_and_broke_a_fence),
		TEST(each_lost_rank_is_given_up_once),
		TEST(node_that_vanished_is_given_up_with_its_ranks_once_it_is_awaited),
		TEST(node_cannot_report_the_exit_of_another_nodes_rank),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
