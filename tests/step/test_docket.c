/* Decisions on losses: their order, their size, and their form on the wire. */
#include <dconn/log.h>

#include "blocks.h"
#include "rpc/docket.h"

static struct layout layout;
static struct docket docket;
static struct decision decision;

static int set_up(void **state)
{
	layout = layout_in_blocks(3, LOSSES_PER_DECISION);
	docket_init(&docket);
	return 0;
}

static int tear_down(void **state)
{
	docket_clear(&docket);
	layout_free(&layout);
	return 0;
}

static void lose_ranks(uint32_t first, uint32_t end)
{
	for (uint32_t rank = first; rank < end; rank++)
		assert_true(docket_add(&docket, (struct loss){ .id = rank }));
}

/* Whether it can be read back. */
static bool pass_over_the_wire(void)
{
	struct writer writer = { 0 };
	struct reader reader;

	decision_write(&decision, &writer);
	assert_in_range(writer_bytes(&writer).size, 1, DCONN_MAX_ENTRY);
	reader = reader_of(writer_bytes(&writer));
	decision_read(&decision, &reader, &layout);
	writer_free(&writer);
	return reader_done(&reader);
}

static void many_losses_take_several_decisions_that_fit_the_log(void **state)
{
	lose_ranks(0, LOSSES_PER_DECISION + 1);
	assert_true(docket_draft(&docket, &decision));
	assert_true(pass_over_the_wire());
	assert_int_equal(decision.count, LOSSES_PER_DECISION);
	assert_true(docket_apply(&docket, &decision));
	assert_true(docket_draft(&docket, &decision));
	assert_int_equal(decision.view, 2);
	assert_int_equal(decision.count, 1);
	assert_int_equal(decision.losses[0].id, LOSSES_PER_DECISION);
	assert_true(docket_apply(&docket, &decision));
	assert_false(docket_draft(&docket, &decision));
}

static void a_decision_of_an_old_view_changes_nothing(void **state)
{
	struct decision rival;

	lose_ranks(0, 1);
	assert_true(docket_draft(&docket, &decision));
	lose_ranks(1, 2);
	assert_true(docket_draft(&docket, &rival));
	assert_true(docket_apply(&docket, &decision));
	assert_false(docket_apply(&docket, &rival));
	assert_true(docket_draft(&docket, &decision));
	assert_int_equal(decision.count, 1);
	assert_int_equal(decision.losses[0].id, 1);
}

static void a_node_and_a_rank_of_one_number_are_two_losses(void **state)
{
	lose_ranks(2, 3);
	assert_true(docket_draft(&docket, &decision));
	assert_false(decision_ends_step(&decision));
	assert_true(
		docket_add(&docket, (struct loss){ .is_node = true, .is_fatal = true, .id = 2 }));
	assert_true(docket_apply(&docket, &decision));
	assert_true(docket_draft(&docket, &decision));
	assert_true(decision_ends_step(&decision));
}

static void a_loss_outside_the_step_is_refused(void **state)
{
	decision = (struct decision){ 1, 1, { { .is_node = true, .id = 3 } } };
	assert_false(pass_over_the_wire());
	decision = (struct decision){ 1, 1, { { .id = layout.rank_count } } };
	assert_false(pass_over_the_wire());
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(many_losses_take_several_decisions_that_fit_the_log),
		TEST(a_decision_of_an_old_view_changes_nothing),
		TEST(a_node_and_a_rank_of_one_number_are_two_losses),
		TEST(a_loss_outside_the_step_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
