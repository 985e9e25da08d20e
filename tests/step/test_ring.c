/* The watch over all nodes, in a step of 16,384 with one rank each. The test stands in for the
 * agents. */
#include "blocks.h"
#include "config/limits.h"
#include "errmgr/errmgr.h"

#define NODES 16384
#define LOST_AFTER_MS 60000
#define ROUND_MS LIMIT_ROUND_MS(LOST_AFTER_MS)

static struct node {
	dconn_node watches;
	int silent_rounds; /* of that node; -1 before the first round begins */
	bool is_silent, is_pinged, is_lost;
} nodes[NODES];

static struct layout layout;
static struct errmgr_plan plan;
static struct errmgr *errmgr;
static uint64_t now_ms;
static unsigned messages, losses;

#define TELL(...) tell(&(struct fact){ __VA_ARGS__ })

static void tell(const struct fact *fact)
{
	errmgr_handle(errmgr, fact, now_ms);
	for (struct action action; errmgr_next_action(errmgr, &action);) {
		messages += action.kind == ACTION_WATCH || action.kind == ACTION_PING;
		if (action.kind == ACTION_WATCH) {
			nodes[action.node].watches = action.id;
			nodes[action.node].silent_rounds = -1;
		} else if (action.kind == ACTION_PING) {
			nodes[action.node].is_pinged = true;
		} else if (action.kind == ACTION_LOSE) {
			nodes[action.id].is_lost = true;
			losses++;
		}
	}
}

static void run_agent(dconn_node id)
{
	struct node *node = &nodes[id];

	if (node->is_pinged)
		TELL(FACT_ALIVE, .node = id);
	node->is_pinged = false;
	if (now_ms % ROUND_MS || node->watches == NO_NODE)
		return;
	node->silent_rounds = nodes[node->watches].is_silent ? node->silent_rounds + 1 : 0;
	if (node->silent_rounds)
		TELL(FACT_SILENCE, id, .subject = node->watches,
		     .silent_ms = (uint32_t)node->silent_rounds * ROUND_MS,
		     .limit_ms = LOST_AFTER_MS);
}

static void pass(unsigned ms)
{
	for (const uint64_t end_ms = now_ms + ms; now_ms < end_ms;) {
		now_ms += LIMIT_TICK_MS;
		if (errmgr_needs_ticks(errmgr))
			TELL(FACT_TICK, .node = NO_NODE);
		for (dconn_node id = 0; id < NODES; id++)
			if (!nodes[id].is_silent)
				run_agent(id);
	}
}

/* Only the last node has a rank that listens. */
static void start(enum watching watching, bool goes_on)
{
	layout = layout_in_blocks(NODES, 1);
	plan = (struct errmgr_plan){ &layout, "1.0", goes_on, .watching = watching };
	errmgr = errmgr_create(&plan);
	now_ms = ROUND_MS;
	messages = losses = 0;
	for (dconn_node id = 0; id < NODES; id++) {
		nodes[id] = (struct node){ .watches = NO_NODE };
		TELL(FACT_ALIVE, .node = id);
		TELL(FACT_READY, .node = id);
		TELL(FACT_PROGRESS, id,
		     .progress = { .started = 1, .active = 1, .is_listening = id == NODES - 1 });
	}
	pass(2 * ROUND_MS);
}

static int tear_down(void **state)
{
	errmgr_destroy(errmgr);
	layout_free(&layout);
	return 0;
}

static void silence(dconn_node first, dconn_node end)
{
	for (dconn_node id = first; id < end; id++)
		nodes[id].is_silent = true;
}

static void finalize(dconn_node id)
{
	TELL(FACT_PROGRESS, id, .progress = { .started = 1, .finalized = 1 });
}

static void healthy_ring_costs_one_message_for_each_node_and_no_tick(void **state)
{
	start(WATCHING_FOR_LISTENERS, true);
	for (dconn_node id = 0; id < NODES; id++)
		assert_int_equal(nodes[id].watches, (id + 1) % NODES);
	assert_int_equal(messages, NODES);
	assert_false(errmgr_needs_ticks(errmgr));
}

static void step_that_does_not_go_on_is_not_watched(void **state)
{
	start(WATCHING_FOR_LISTENERS, false);
	assert_int_equal(messages, 0);
}

static void setting_turns_the_watch_off(void **state)
{
	start(WATCHING_NEVER, true);
	assert_int_equal(messages, 0);
}

static void ring_dissolves_with_the_last_listener(void **state)
{
	start(WATCHING_FOR_LISTENERS, true);
	finalize(NODES - 1);
	pass(ROUND_MS);
	for (dconn_node id = 0; id < NODES; id++)
		assert_int_equal(nodes[id].watches, NO_NODE);
}

static void thousand_neighbours_are_lost_in_the_time_of_one(void **state)
{
	start(WATCHING_FOR_LISTENERS, true);
	silence(100, 1100);
	pass(LOST_AFTER_MS - ROUND_MS);
	assert_int_equal(losses, 0);
	pass(ROUND_MS + 5000);
	assert_int_equal(losses, 1000);
	for (dconn_node id = 100; id < 1100; id++)
		assert_true(nodes[id].is_lost);
	pass(ROUND_MS);
	assert_int_equal(nodes[99].watches, 1100);
}

static void node_that_dies_after_its_watcher_is_lost_in_its_own_time(void **state)
{
	start(WATCHING_FOR_LISTENERS, true);
	silence(100, 101);
	pass(LOST_AFTER_MS / 2);
	silence(101, 102);
	pass(LOST_AFTER_MS - ROUND_MS);
	assert_int_equal(losses, 1);
	pass(ROUND_MS + 5000);
	assert_int_equal(losses, 2);
}

/* The head has missed their exits, as it does if srun is stopped for long. */
static void nodes_that_finish_are_not_lost_and_leave_no_gap(void **state)
{
	start(WATCHING_ALWAYS, true);
	for (dconn_node id = 100; id < 1100; id++) {
		finalize(id);
		TELL(FACT_CLOSED, .node = id);
	}
	silence(100, 1101);
	pass(LOST_AFTER_MS + 5000);
	assert_int_equal(losses, 1);
	assert_true(nodes[1100].is_lost);
}

#define TEST(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(healthy_ring_costs_one_message_for_each_node_and_no_tick),
		TEST(step_that_does_not_go_on_is_not_watched),
		TEST(setting_turns_the_watch_off),
		TEST(ring_dissolves_with_the_last_listener),
		TEST(thousand_neighbours_are_lost_in_the_time_of_one),
		TEST(node_that_dies_after_its_watcher_is_lost_in_its_own_time),
		TEST(nodes_that_finish_are_not_lost_and_leave_no_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
