/* What every backend must do when a peer is false, stopped or gone. */
#include "cluster.h"
#include "cut.h"

#define LARGE ((size_t)scaled(8, 1) << 20)

static void expect_unreachable(struct cluster *cluster, dconn_node at, dconn_node node)
{
	assert_eventually(cluster_unreachable(cluster, at, node));
	assert_int_equal(cluster_send(cluster, at, node, 0, 1), DCONN_EUNREACH);
	assert_ok(cluster_flush(cluster, at, 0));
	assert_int_equal(cluster_unreachable(cluster, at, node), 1);
	const struct dconn_error why = cluster_why(cluster, at);

	print_message("%s\n", why.text);
	assert_contains(why.text, cluster_backend());
}

/* With a time-out that outlasts any test, so that only certain news can fail a connect. */
static struct cluster *start_patient(void **state, uint32_t nodes)
{
	((struct cluster *)*state)->connect_timeout = 10 * PATIENCE_SECONDS;
	return cluster_start(state, nodes);
}

static void a_wrong_secret_gets_nothing_and_gives_nothing(void **state)
{
	struct cluster *cluster = *state;

	cluster->nodes = 3;
	cluster->connect_timeout = 1;
	assert_ok(cluster_open(cluster, 0, NULL));
	assert_ok(cluster_open(cluster, 2, NULL));
	cluster->secret[DCONN_SECRET_SIZE - 1] ^= 1;
	assert_ok(cluster_open(cluster, 1, NULL));

	assert_ok(cluster_send(cluster, 0, 1, 0, 10));
	assert_ok(cluster_send(cluster, 1, 2, 0, 10));
	expect_unreachable(cluster, 0, 1);
	expect_unreachable(cluster, 1, 2);
	assert_int_equal(cluster_received(cluster, 0, 1) + cluster_received(cluster, 1, 2), 0);
	assert_null(dconn_peer_backend(cluster->dc[1], 0));
	assert_null(dconn_peer_backend(cluster->dc[2], 1));
}

static void the_secret_is_not_on_the_sideband(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_exchange(cluster, 0, 1);
	const struct letter *request = cluster_letter(cluster, 0);

	assert_null(memmem(request->bytes, request->size, cluster->secret, DCONN_SECRET_SIZE / 2));
}

/* Leaves node 0's request waiting, so that node 1 will be the one to dial. */
static void hold_request_of_node_0(struct cluster *cluster)
{
	cluster_hold_sideband(cluster);
	assert_ok(dconn_connect(cluster->dc[0], 1));
	assert_eventually(cluster_letter_count(cluster) == 1);
}

/*
 * Node 1 is to dial a node that has closed. A socket refuses that at once. A fabric stays silent,
 * so there the dial needs a time limit.
 */
static struct cluster *start_for_refusal(void **state, uint32_t nodes)
{
	struct cluster *cluster = *state;
	const bool on_fabric = cluster->device || strcmp(cluster_backend(), "verbs") == 0;

	cluster->nodes = nodes;
	for (dconn_node node = 0; node < nodes; node++) {
		cluster->connect_timeout = on_fabric && node == 1 ? 1 : 10 * PATIENCE_SECONDS;
		assert_ok(cluster_open(cluster, node, NULL));
	}
	return cluster;
}

static void a_peer_that_closed_is_unreachable_at_once(void **state)
{
	struct cluster *cluster = start_for_refusal(state, 3);
	struct ending *flush = cluster_ending(cluster);

	hold_request_of_node_0(cluster);
	assert_ok(cluster_send(cluster, 1, 0, 0, 10));
	assert_ok(dconn_flush(cluster->dc[1], 0, ending_done, flush));
	assert_eventually(cluster_letter_count(cluster) == 2);
	cluster_close(cluster, 0);
	cluster_release_sideband(cluster);
	assert_int_equal(ending_status(flush), DCONN_EUNREACH);
	expect_unreachable(cluster, 1, 0);
	cluster_exchange(cluster, 1, 2);
}

static void a_failure_that_nothing_waits_on_is_not_reported(void **state)
{
	struct cluster *cluster = start_for_refusal(state, 2);

	hold_request_of_node_0(cluster);
	cluster_close(cluster, 0);
	cluster_release_sideband(cluster);
	assert_eventually(cluster_letter_count(cluster) == 2);
	assert_ok(cluster_flush(cluster, 1, 0));
	assert_int_equal(cluster_unreachable(cluster, 1, 0), 0);
	assert_ok(cluster_send(cluster, 1, 0, 0, 10));
}

static void a_peer_may_close_once_both_have_flushed(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);

	cluster_exchange(cluster, 0, 1);
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_ok(cluster_flush(cluster, 1, 0));
	cluster_close(cluster, 1);
	cluster_exchange(cluster, 0, 2);
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_int_equal(cluster_unreachable(cluster, 0, 1), 0);
}

static void a_peer_that_closes_under_traffic_is_noticed(void **state)
{
	struct cluster *cluster = start_patient(state, 3);
	struct ending *flush = cluster_ending(cluster);

	cluster_exchange(cluster, 0, 1);
	for (uint32_t tag = 0; tag < 3; tag++) {
		assert_ok(cluster_send(cluster, 0, 1, tag, LARGE));
		assert_ok(cluster_send(cluster, 1, 0, tag, LARGE));
	}
	cluster_close(cluster, 1);
	assert_ok(cluster_send(cluster, 0, 1, 0, 10));
	assert_ok(dconn_flush(cluster->dc[0], 0, ending_done, flush));
	/* The first request, the word that the link dropped, and a request for a new one. */
	assert_eventually(cluster_letter_count(cluster) >= 3);
	cluster_exchange(cluster, 0, 2);

	assert_ok(dconn_peer_gone(cluster->dc[0], 1));
	assert_int_equal(ending_status(flush), DCONN_EUNREACH);
}

static size_t burst_size(uint32_t tag)
{
	return tag % 8 == 3 ? scaled(400000, 150000) : tag * 100;
}

/* Breaks the link once `moment` messages are sent each way. */
static void cut_during_burst(struct cluster *cluster, uint32_t count, uint32_t moment)
{
	const struct cut cut = cut_prepare();

	for (uint32_t tag = 0; tag < count; tag++) {
		for (dconn_node node = 0; node < 2; node++)
			assert_ok(cluster_send(cluster, node, !node, tag, burst_size(tag)));
		if (tag == moment)
			assert_true(cut_make(cut));
	}
}

static void a_link_that_breaks_under_traffic_loses_nothing(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	const uint32_t count = 30;

	cluster_exchange(cluster, 0, 1);
	for (uint32_t moment = 0; moment < count - 1; moment += scaled(1, 11)) {
		cut_during_burst(cluster, count, moment);
		for (dconn_node node = 0; node < 2; node++) {
			for (uint32_t tag = 0; tag < count; tag++)
				cluster_expect(cluster, node, !node, tag, burst_size(tag));
			assert_ok(cluster_flush(cluster, node, 0));
		}
	}
	assert_true(cluster_letter_count(cluster) > 1); /* word that a link dropped */
}

static void a_peer_that_is_gone_takes_no_more(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);

	cluster_exchange(cluster, 0, 1);
	cluster_freeze(cluster, 1);
	assert_ok(cluster_send(cluster, 0, 1, 0, LARGE));
	assert_ok(dconn_peer_gone(cluster->dc[0], 1));
	assert_eventually(cluster_send(cluster, 0, 1, 0, 1) == DCONN_EUNREACH);
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_int_equal(cluster_unreachable(cluster, 0, 1), 0);
	cluster_exchange(cluster, 0, 2);
}

static void a_node_that_was_given_up_is_told_so(void **state)
{
	struct cluster *cluster = start_patient(state, 2);

	assert_ok(dconn_peer_gone(cluster->dc[0], 1));
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_ok(cluster_send(cluster, 1, 0, 0, 10));
	assert_eventually(cluster_unreachable(cluster, 1, 0));
	assert_int_equal(cluster_received(cluster, 1, 0), 0);
}

static void a_connect_to_a_stopped_peer_times_out(void **state)
{
	struct cluster *cluster = *state;

	cluster->connect_timeout = 1;
	cluster_start(state, 2);
	hold_request_of_node_0(cluster);
	cluster_freeze(cluster, 0);
	assert_ok(cluster_send(cluster, 1, 0, 0, 10));
	cluster_release_sideband(cluster);
	expect_unreachable(cluster, 1, 0);
	const struct dconn_error why = cluster_why(cluster, 1);

	assert_contains(why.text, "timed out");
}

/* Node 1 gets a generous time-out, so that a slow machine cannot fail the connect itself. */
static void a_peer_that_starts_late_is_waited_for(void **state)
{
	struct cluster *cluster = *state;

	cluster->nodes = 2;
	cluster->connect_timeout = 1;
	assert_ok(cluster_open(cluster, 0, NULL));
	cluster_hold_sideband(cluster);
	assert_ok(cluster_send(cluster, 0, 1, 7, 10));
	hold_for_us(1200000);
	cluster->connect_timeout = PATIENCE_SECONDS;
	assert_ok(cluster_open(cluster, 1, NULL));
	cluster_release_sideband(cluster);
	cluster_expect(cluster, 0, 1, 7, 10);
}

static void closing_cancels_what_is_pending(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	const dconn_node members[] = { 0, 1, 2 };
	struct ending *flush = cluster_ending(cluster), *gather = cluster_ending(cluster);
	struct dconn_group *group;

	cluster_exchange(cluster, 0, 1);
	cluster_freeze(cluster, 1);
	cluster_hold_sideband(cluster);
	for (uint32_t tag = 0; tag < scaled(500, 100); tag++)
		assert_ok(cluster_send(cluster, 0, 1, tag, tag ? 20000 : LARGE));
	assert_ok(cluster_send(cluster, 0, 2, 0, LARGE));
	assert_ok(dconn_flush(cluster->dc[0], 0, ending_done, flush));
	assert_ok(dconn_group_create(cluster->dc[0], NULL, 0, members, 3, &group));
	assert_ok(dconn_group_allgather(group, "x", 1, 1000000, ending_gathered, gather));

	cluster_close(cluster, 0);
	assert_int_equal(flush->calls + gather->calls, 2);
	assert_int_equal(flush->status, DCONN_ECANCELED);
	assert_int_equal(gather->status, DCONN_ECANCELED);
	assert_null(gather->result);
}

static void closing_at_any_moment_of_a_connect_is_clean(void **state)
{
	for (unsigned round = 0; round < 30; round += scaled(1, 7)) {
		struct cluster *cluster = cluster_start(state, 2);

		assert_ok(cluster_send(cluster, 0, 1, round, 100000));
		if (round % 3 == 0)
			assert_ok(cluster_send(cluster, 1, 0, round, 100000));
		hold_for_us(round * round * scaled(3, 100));
		cluster_close(cluster, round % 2);
		cluster_close(cluster, !(round % 2));
	}
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(a_wrong_secret_gets_nothing_and_gives_nothing),
		cluster_test(the_secret_is_not_on_the_sideband),
		cluster_test(a_peer_that_closed_is_unreachable_at_once),
		cluster_test(a_failure_that_nothing_waits_on_is_not_reported),
		cluster_test(a_peer_may_close_once_both_have_flushed),
		cluster_test(a_peer_that_closes_under_traffic_is_noticed),
		cluster_test(a_link_that_breaks_under_traffic_loses_nothing),
		cluster_test(a_peer_that_is_gone_takes_no_more),
		cluster_test(a_node_that_was_given_up_is_told_so),
		cluster_test(a_connect_to_a_stopped_peer_times_out),
		cluster_test(a_peer_that_starts_late_is_waited_for),
		cluster_test(closing_cancels_what_is_pending),
		cluster_test(closing_at_any_moment_of_a_connect_is_clean),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
