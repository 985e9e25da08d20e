/* Liveness by counters, on every backend. */
#include <dconn/watch.h>

#include "areas.h"

#define ROUND_MS scaled(4, 50)
#define NODES 3

/* What one watch has reported. Static, since its rounds go on if an assertion ends the test. */
static struct reports {
	struct dconn_watch *watch;
	atomic_uint rounds[NODES], silent_ms[NODES];
	atomic_uint alive[NODES]; /* rounds with no silence */
	atomic_bool jumped;       /* a silence grew by other than one round */
} reports;

static void on_round(void *context, dconn_node node, unsigned silent_ms)
{
	if (silent_ms && silent_ms != reports.silent_ms[node] + ROUND_MS)
		reports.jumped = true;
	reports.silent_ms[node] = silent_ms;
	reports.alive[node] += !silent_ms;
	reports.rounds[node]++;
}

/* Node 0 watches the next `count`. */
static void watch(struct cluster *cluster, uint32_t count, dconn_silence_fn *callback)
{
	reports = (struct reports){ 0 };
	assert_ok(dconn_watch_create(cluster->dc[0], ROUND_MS, callback, NULL, &reports.watch));
	assert_ok(dconn_watch_set(reports.watch, (dconn_node[]){ 1, 2 }, count));
}

static void await_more(const atomic_uint *count, unsigned more)
{
	const unsigned goal = *count + more;

	assert_eventually(*count >= goal);
}

static void await_silence(dconn_node node)
{
	assert_eventually(reports.silent_ms[node] >= 10 * ROUND_MS);
}

static void a_live_node_stays_alive_beyond_its_first_lease(void **state)
{
	watch(cluster_start(state, 2), 1, on_round);
	await_more(&reports.alive[1], scaled(100, 20));
	assert_false(reports.jumped);
}

static void a_stopped_node_is_silent_and_holds_up_no_round(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);

	watch(cluster, 2, on_round);
	await_more(&reports.alive[1], 3);
	cluster_freeze(cluster, 1);
	await_silence(1);
	await_more(&reports.alive[2], 3);
	assert_ok(dconn_watch_set(reports.watch, (dconn_node[]){ 2, 1, 2 }, 3));
	await_more(&reports.rounds[1], 2);
	assert_true(reports.silent_ms[1] >= 12 * ROUND_MS);
	cluster_thaw(cluster);
	await_more(&reports.alive[1], 3);
	assert_false(reports.jumped);
}

/* Only an answer to a later letter can tell that the node has died. */
static void a_request_that_is_lost_is_followed_up_ever_more_rarely(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_close(cluster, 1);
	watch(cluster, 1, on_round);
	await_more(&reports.rounds[1], 20);
	assert_in_range(cluster_letter_count(cluster), 1 + 5, reports.rounds[1] / 2);
}

static void our_own_pause_is_one_round(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_close(cluster, 1);
	watch(cluster, 1, on_round);
	await_more(&reports.rounds[1], 1);
	cluster_freeze(cluster, 0);
	hold_for_us(20 * ROUND_MS * 1000);
	cluster_thaw(cluster);
	await_more(&reports.rounds[1], 2);
	assert_false(reports.jumped);
	assert_int_equal(reports.alive[1], 0);
}

static void a_node_that_starts_late_is_silent_until_then(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_hold_sideband(cluster);
	watch(cluster, 1, on_round);
	await_silence(1);
	assert_int_equal(reports.alive[1], 0);
	cluster_release_sideband(cluster);
	await_more(&reports.alive[1], 3);
}

static void a_link_that_is_cut_is_made_again(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	watch(cluster, 1, on_round);
	for (dconn_node at = 0; at < 2; at++) {
		await_more(&reports.alive[1], 3);
		cluster_hold_sideband(cluster);
		cut_link(cluster, at, !at);
		await_silence(1);
		cluster_release_sideband(cluster);
	}
	await_more(&reports.alive[1], 3);
}

static void a_node_that_is_gone_or_dropped_is_left_out(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	unsigned before;

	watch(cluster, 2, on_round);
	assert_ok(dconn_peer_gone(cluster->dc[0], 2));
	await_more(&reports.rounds[1], 2);
	before = reports.rounds[2];
	await_more(&reports.rounds[1], 3);
	assert_int_equal(reports.rounds[2], before);

	assert_ok(dconn_watch_set(reports.watch, NULL, 0));
	assert_ok(cluster_flush(cluster, 0, 0)); /* a round that was running has ended */
	before = reports.rounds[1];
	hold_for_us(5 * ROUND_MS * 1000);
	assert_int_equal(reports.rounds[1], before);
	assert_ok(dconn_watch_set(reports.watch, (dconn_node[]){ 1 }, 1));
	await_more(&reports.alive[1], 2);
}

static void no_flush_waits_for_a_watch_at_either_end(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);

	watch(cluster, 2, on_round);
	await_more(&reports.alive[1], 3);
	await_more(&reports.alive[2], 3);
	cluster_close(cluster, 1);
	await_silence(1);
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_int_equal(cluster_unreachable(cluster, 0, 1), 0);
	cluster_close(cluster, 0);
	assert_ok(cluster_flush(cluster, 2, 0));
	assert_int_equal(cluster_unreachable(cluster, 2, 0), 0);
}

static void destroy_own_watch(void *context, dconn_node node, unsigned silent_ms)
{
	dconn_watch_destroy(reports.watch);
	reports.rounds[0]++;
}

static void no_callback_follows_a_destroy(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	unsigned before;

	watch(cluster, 2, destroy_own_watch);
	assert_eventually(reports.rounds[0] > 0);
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_int_equal(reports.rounds[0], 1);

	watch(cluster, 2, on_round);
	await_more(&reports.alive[1], 1);
	dconn_watch_destroy(reports.watch);
	before = reports.rounds[1] + reports.rounds[2];
	hold_for_us(5 * ROUND_MS * 1000);
	assert_int_equal(reports.rounds[1] + reports.rounds[2], before);
}

static void bad_arguments_leave_the_watch_as_it_was(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	struct dconn *dc = cluster->dc[0];
	dconn_node many[DCONN_MAX_WATCHED + 1];
	struct dconn_watch *none;

	for (size_t i = 0; i < COUNT_OF(many); i++)
		many[i] = 2;
	assert_int_equal(dconn_watch_create(dc, 0, on_round, NULL, &none), DCONN_EINVAL);
	assert_int_equal(dconn_watch_create(dc, 60001, on_round, NULL, &none), DCONN_EINVAL);
	assert_int_equal(dconn_watch_create(dc, 1, NULL, NULL, &none), DCONN_EINVAL);
	assert_null(none);
	dconn_watch_destroy(NULL);
	watch(cluster, 1, on_round);
	assert_int_equal(dconn_watch_set(reports.watch, (dconn_node[]){ 2, 0 }, 2), DCONN_EINVAL);
	assert_int_equal(dconn_watch_set(reports.watch, (dconn_node[]){ 2, 3 }, 2), DCONN_EINVAL);
	assert_int_equal(dconn_watch_set(reports.watch, many, COUNT_OF(many)), DCONN_EINVAL);
	assert_int_equal(dconn_watch_set(reports.watch, NULL, 1), DCONN_EINVAL);
	await_more(&reports.alive[1], 2);
	assert_int_equal(reports.rounds[2], 0);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(a_live_node_stays_alive_beyond_its_first_lease),
		cluster_test(a_stopped_node_is_silent_and_holds_up_no_round),
		cluster_test(a_request_that_is_lost_is_followed_up_ever_more_rarely),
		cluster_test(a_link_that_is_cut_is_made_again),
		cluster_test(no_flush_waits_for_a_watch_at_either_end),
	};
	const struct CMUnitTest on_tcp_alone[] = {
		cluster_test(our_own_pause_is_one_round),
		cluster_test(a_node_that_starts_late_is_silent_until_then),
		cluster_test(a_node_that_is_gone_or_dropped_is_left_out),
		cluster_test(no_callback_follows_a_destroy),
		cluster_test(bad_arguments_leave_the_watch_as_it_was),
	};
	const int failed = cmocka_run_group_tests(tests, NULL, NULL);

	return failed + cluster_run_on_tcp_alone(on_tcp_alone);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
