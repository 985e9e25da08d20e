/* The notice about ranks that have not called PMIx_Init, on a fake clock. */
#include "blocks.h"
#include "config/limits.h"
#include "errmgr/errmgr.h"

#define TELL(...) tell(&(struct fact){ __VA_ARGS__ })
#define RANKS(first, end)                           \
	{                                           \
		&(struct rank_run){ first, end }, 1 \
	}

static struct {
	struct layout layout;
	struct errmgr_plan plan;
	struct errmgr *errmgr;
	uint64_t now_ms;
	unsigned pings, notices;
	struct ending notice;
} test;

static void tell(const struct fact *fact)
{
	struct action action;

	errmgr_handle(test.errmgr, fact, test.now_ms);
	while (errmgr_next_action(test.errmgr, &action)) {
		test.pings += action.kind == ACTION_PING;
		test.notices += action.kind == ACTION_WARN;
		if (action.kind == ACTION_WARN)
			test.notice = action.ending;
	}
}

static void pass(unsigned ms)
{
	for (const uint64_t end_ms = test.now_ms + ms; test.now_ms < end_ms;) {
		test.now_ms += LIMIT_TICK_MS;
		TELL(FACT_TICK, .node = NO_NODE);
	}
}

static void begin(uint32_t nodes, uint32_t per_node)
{
	memset(&test, 0, sizeof(test));
	test.now_ms = 1;
	test.layout = layout_in_blocks(nodes, per_node);
	test.plan = (struct errmgr_plan){ &test.layout, .step_name = "17.0" };
	test.errmgr = errmgr_create(&test.plan);
}

static int tear_down(void **state)
{
	errmgr_destroy(test.errmgr);
	layout_free(&test.layout);
	return 0;
}

static void start(dconn_node node, uint32_t ranks)
{
	TELL(FACT_ALIVE, .node = node);
	TELL(FACT_PROGRESS, node, .progress = { .started = ranks, .active = ranks });
}

static void answer(dconn_node node, uint32_t first, uint32_t end)
{
	TELL(FACT_ALIVE, .node = node);
	TELL(FACT_UNSTARTED, node, .ranks = RANKS(first, end));
}

static void it_names_the_ranks_that_the_nodes_name_and_all_of_one_that_is_unheard(void **state)
{
	begin(4, 4);
	start(0, 4);
	start(1, 1);
	start(2, 4);
	TELL(FACT_WAIT, 0, .ranks = RANKS(0, 16));
	pass(LIMIT_SLOW_START_MS - 1000);
	assert_int_equal(test.pings, 0);
	pass(5000);
	assert_int_equal(test.pings, 1);
	assert_int_equal(test.notices, 0);
	answer(1, 6, 7);
	pass(1000);
	assert_contains(test.notice.cause,
			"17.0 has waited 10 s for ranks 6,12-15 on n1, n3 to call PMIx_Init;");
	TELL(FACT_HELD_UP, 1, .ranks = RANKS(0, 16));
	pass(2 * LIMIT_SLOW_START_MS);
	assert_int_equal(test.notices, 1);
}

static void a_call_that_is_held_up_on_its_own_node_gets_it(void **state)
{
	begin(1, 4);
	start(0, 1);
	TELL(FACT_HELD_UP, 0, .ranks = RANKS(0, 3));
	pass(1000);
	answer(0, 2, 4);
	pass(1000);
	assert_contains(test.notice.cause, "for rank 2 on n0 to call");
}

static void ranks_that_nothing_waits_for_get_none(void **state)
{
	begin(3, 2);
	start(0, 2);
	start(1, 1);
	TELL(FACT_WAIT, 0, .ranks = RANKS(0, 3));
	pass(LIMIT_SLOW_START_MS + 1000);
	answer(1, 3, 4);
	pass(LIMIT_SLOW_START_MS);
	assert_int_equal(test.notices, 0);
	assert_int_equal(test.pings, 1);
	assert_false(errmgr_needs_ticks(test.errmgr));
}

static void its_length_is_bounded(void **state)
{
	begin(16384, 2);
	for (dconn_node node = 0; node < 16384; node += 2)
		start(node, 2);
	TELL(FACT_WAIT, 0, .ranks = RANKS(0, 32768));
	pass(LIMIT_SLOW_START_MS + 1000);
	assert_contains(test.notice.cause, "for ranks 2-3,6-7,10-11,");
	assert_contains(test.notice.cause, ",46-47 and 16360 more on n1, n3, ");
	assert_contains(test.notice.cause, " n15 and 8184 more nodes to call PMIx_Init;");
}

#define TEST(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(it_names_the_ranks_that_the_nodes_name_and_all_of_one_that_is_unheard),
		TEST(a_call_that_is_held_up_on_its_own_node_gets_it),
		TEST(ranks_that_nothing_waits_for_get_none),
		TEST(its_length_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
