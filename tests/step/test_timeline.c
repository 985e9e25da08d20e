/* The nodes' moments on the head's clock. */
#include "../unit/unit.h"
#include "head/report/timeline.h"

#define LAUNCHED_US UINT64_C(1000000000)
#define SEATED_US (LAUNCHED_US + 350)

/* The node starts 100 us after the launch, and takes 100 us to each moment up to its fence. */
static void add(struct timeline *timeline, dconn_node node, int64_t clock_error_us,
		uint64_t fencing_us)
{
	const uint64_t zero_us = LAUNCHED_US + (uint64_t)clock_error_us;
	uint64_t at_us[MOMENTS];

	for (uint64_t moment = 0; moment < MOMENTS; moment++)
		at_us[moment] = zero_us + 100 * (moment + 1);
	at_us[MOMENT_CONNECTED] = 0;
	at_us[MOMENT_FENCING] = zero_us + fencing_us;
	at_us[MOMENT_FENCED] = zero_us + 5000;
	timeline_add(timeline, node, at_us, SEATED_US);
}

static uint64_t length_us(const struct timeline *timeline, dconn_node node,
			  enum startup_stage stage)
{
	struct span span;

	assert_true(timeline_stage(timeline, node, stage, &span));
	return span.length_us;
}

static void a_wrong_clock_is_off_by_no_more_than_the_join_took(void **state)
{
	static const int64_t errors_us[] = { 0, 30, 60000000, -60000000 };
	static const uint64_t launches_us[] = { 100, 130, 150, 50 };
	struct timeline timeline = { 4, .launched_us = LAUNCHED_US };

	for (dconn_node node = 0; node < 4; node++) {
		add(&timeline, node, errors_us[node], 1000);
		assert_int_equal(length_us(&timeline, node, STARTUP_LAUNCH), launches_us[node]);
		assert_int_equal(length_us(&timeline, node, STARTUP_SERVER), 100);
	}
	timeline_free(&timeline);
}

static void a_fence_is_a_wait_for_the_slowest_and_then_an_exchange(void **state)
{
	struct timeline timeline = { 3, .launched_us = LAUNCHED_US };
	struct span span;
	uint64_t lag_us;
	dconn_node node;

	assert_false(timeline_slowest(&timeline, &node, &lag_us));
	add(&timeline, 0, 0, 1000);
	add(&timeline, 2, 0, 4000);
	assert_int_equal(length_us(&timeline, 0, STARTUP_WAIT), 3000);
	assert_int_equal(length_us(&timeline, 2, STARTUP_WAIT), 0);
	assert_int_equal(length_us(&timeline, 0, STARTUP_EXCHANGE), 1000);
	assert_true(timeline_slowest(&timeline, &node, &lag_us));
	assert_int_equal(node, 2);
	assert_int_equal(lag_us, 3000);
	assert_false(timeline_stage(&timeline, 1, STARTUP_LAUNCH, &span));
	assert_false(timeline_stage(&timeline, 0, STARTUP_CONNECT, &span));
	timeline_free(&timeline);
}

static void a_node_that_finishes_before_it_has_joined_is_not_moved(void **state)
{
	const uint64_t at_us[MOMENTS] = { LAUNCHED_US + 100, LAUNCHED_US + 200, LAUNCHED_US + 300 };
	struct timeline timeline = { 1, .launched_us = LAUNCHED_US };

	timeline_add(&timeline, 0, at_us, SEATED_US);
	assert_int_equal(length_us(&timeline, 0, STARTUP_LAUNCH), 100);
	timeline_free(&timeline);
}

static void after_a_cut_the_node_that_got_least_far_is_the_slowest(void **state)
{
	uint64_t at_us[MOMENTS] = { LAUNCHED_US + 100, LAUNCHED_US + 200, LAUNCHED_US + 300 };
	struct timeline timeline = { 3, .launched_us = LAUNCHED_US };
	struct span span;
	uint64_t lag_us;
	dconn_node node;

	timeline_add(&timeline, 1, at_us, SEATED_US);
	at_us[MOMENT_INITIALIZED] = LAUNCHED_US + 400;
	at_us[MOMENT_FENCING] = LAUNCHED_US + 500;
	timeline_add(&timeline, 0, at_us, SEATED_US);
	assert_false(timeline_stage(&timeline, 1, STARTUP_INIT, &span));
	timeline_cut(&timeline, LAUNCHED_US + 9000);
	assert_int_equal(length_us(&timeline, 0, STARTUP_WAIT), 8500);
	assert_int_equal(length_us(&timeline, 1, STARTUP_INIT), 8800);
	assert_true(timeline_stage(&timeline, 2, STARTUP_LAUNCH, &span) && span.is_unfinished);
	assert_false(timeline_stage(&timeline, 0, STARTUP_EXCHANGE, &span));
	assert_true(timeline_slowest(&timeline, &node, &lag_us));
	assert_int_equal(node, 2);
	assert_int_equal(timeline_total_us(&timeline), 0);
	timeline_free(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wrong_clock_is_off_by_no_more_than_the_join_took),
		cmocka_unit_test(a_node_that_finishes_before_it_has_joined_is_not_moved),
		cmocka_unit_test(a_fence_is_a_wait_for_the_slowest_and_then_an_exchange),
		cmocka_unit_test(after_a_cut_the_node_that_got_least_far_is_the_slowest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
