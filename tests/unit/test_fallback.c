/* The choice of a backend, the way on when one fails, and the relay. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include <dconn/watch.h>

#include "cluster.h"
#include "lib/backend/score.h"
#include "shaky_backend.h"

#define NODES 4
#define FAKES BUILD_DIR "/tests/unit/" LT_OBJDIR
#define BUILT(name) BUILD_DIR "/plugins/" name "/" LT_OBJDIR name ".so"
#define ALWAYS INT_MAX

struct warning {
	char backend[32];
	struct dconn_error why;
};

static struct shaky *faults;
static char directory[64], path[PATH_MAX];
static const char *lists[NODES];
static bool fallback, fabric_only;
static unsigned needs;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct warning latest;
static atomic_uint warnings;

static void on_fallback(void *context, dconn_node node, const char *backend, const char *why)
{
	pthread_mutex_lock(&lock);
	snprintf(latest.backend, sizeof(latest.backend), "%s", backend);
	snprintf(latest.why.text, sizeof(latest.why.text), "%s", why);
	pthread_mutex_unlock(&lock);
	warnings++;
}

/* Each end warns. */
static void expect_warnings(unsigned count, const char *backend, const char *why)
{
	assert_eventually(warnings >= count);
	pthread_mutex_lock(&lock);
	const struct warning warning = latest;

	pthread_mutex_unlock(&lock);
	assert_int_equal(warnings, count);
	assert_string_equal(warning.backend, backend);
	assert_contains(warning.why.text, why);
}

static void configure(struct dconn_options *options, dconn_node node)
{
	assert_ok(dconn_options_set_backends(options, lists[node]));
	assert_ok(dconn_options_set_backend_dir(options, directory));
	assert_ok(dconn_options_set_needs(options, needs));
	dconn_options_set_fallback(options, fallback);
	dconn_options_set_fabric_only(options, fabric_only);
	dconn_options_on_fallback(options, on_fallback);
}

static const char *path_of(const char *name)
{
	snprintf(path, sizeof(path), "%s/%s.so", directory, name);
	return path;
}

static void install(const char *name, const char *file)
{
	assert_ok(symlink(file, path_of(name)));
}

/* Of the backends that were built, the directory has none until a test installs it. */
static int set_up(void **state)
{
	cluster_set_up(state);
	((struct cluster *)*state)->configure = configure;
	snprintf(directory, sizeof(directory), "/tmp/dconn-test-XXXXXX");
	assert_non_null(mkdtemp(directory));
	install("shaky", FAKES "shaky.so");
	install("fake", FAKES "fake.so");
	*faults = (struct shaky){ 0 };
	warnings = needs = 0;
	fallback = true;
	fabric_only = false;
	return 0;
}

static int tear_down(void **state)
{
	const int status = cluster_tear_down(state);
	glob_t files;

	assert_ok(glob(path_of("*"), 0, NULL, &files));
	for (size_t i = 0; i < files.gl_pathc; i++)
		unlink(files.gl_pathv[i]);
	globfree(&files);
	return status | rmdir(directory);
}

#define fallback_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static struct cluster *start(void **state, const char *list)
{
	for (dconn_node node = 0; node < NODES; node++)
		lists[node] = list;
	return cluster_start(state, NODES);
}

static void expect_link(struct cluster *cluster, dconn_node a, dconn_node b, const char *backend)
{
	cluster_exchange(cluster, a, b);
	assert_string_equal(dconn_peer_backend(cluster->dc[a], b), backend);
	assert_string_equal(dconn_peer_backend(cluster->dc[b], a), backend);
}

static void a_backend_that_will_not_start_is_passed_over(void **state)
{
	install("tcp", BUILT("tcp"));
	struct cluster *cluster = start(state, "fake");

	assert_int_equal(warnings, 0);
	expect_link(cluster, 0, 1, "tcp");
	expect_link(cluster, 0, 2, "tcp");
	expect_warnings(3, "tcp", "fake: no fake device");
}

static void a_refused_dial_is_tried_from_the_other_end(void **state)
{
	struct cluster *cluster = start(state, "shaky");

	faults->refusals = 1;
	expect_link(cluster, 0, 1, "shaky");
	assert_int_equal(faults->dials, 2);
	assert_int_equal(warnings, 0);
}

static void a_failed_connect_moves_to_the_next_backend(void **state)
{
	install("tcp", BUILT("tcp"));
	struct cluster *cluster = start(state, "shaky");

	expect_link(cluster, 0, 2, "shaky");
	faults->refusals = ALWAYS;
	expect_link(cluster, 0, 1, "tcp");
	expect_warnings(2, "tcp", "shaky refused");
	expect_link(cluster, 0, 2, "shaky");
}

static void without_fallback_only_the_list_is_tried(void **state)
{
	install("tcp", BUILT("tcp"));
	fallback = false;
	faults->refusals = ALWAYS;
	struct cluster *cluster = start(state, "shaky,fake");

	assert_ok(cluster_send(cluster, 0, 1, 0, 10));
	assert_eventually(cluster_unreachable(cluster, 0, 1));
	const struct dconn_error why = cluster_why(cluster, 0);

	assert_contains(why.text, "shaky refused");
	assert_int_equal(faults->dials, 1);
	assert_int_equal(warnings, 0);
}

static void without_fallback_the_whole_list_is_tried(void **state)
{
	install("tcp", BUILT("tcp"));
	fallback = false;
	faults->refusals = ALWAYS;
	expect_link(start(state, "shaky,fake,tcp"), 0, 1, "tcp");
}

static void ends_with_different_lists_agree(void **state)
{
	struct cluster *cluster = *state;

	install("tcp", BUILT("tcp"));
	fallback = false;
	lists[0] = "shaky,tcp", lists[1] = "tcp", lists[2] = lists[3] = "tcp,shaky";
	cluster_start(state, NODES);
	cluster_hold_sideband(cluster);
	for (dconn_node node = 1; node < 3; node++) {
		assert_ok(dconn_connect(cluster->dc[0], node));
		assert_ok(dconn_connect(cluster->dc[node], 0));
	}
	assert_eventually(cluster_letter_count(cluster) == 4);
	cluster_release_sideband(cluster);
	expect_link(cluster, 0, 1, "tcp");
	expect_link(cluster, 0, 2, "shaky");
}

static void the_relay_carries_every_size_in_order(void **state)
{
	static const size_t sizes[] = { 0, 1, 65535, 65536, 65537, 131072, 3000000, 7 };
	struct cluster *cluster = start(state, "shaky");

	faults->refusals = ALWAYS;
	for (uint32_t tag = 0; tag < COUNT_OF(sizes); tag++)
		for (dconn_node node = 0; node < 2; node++)
			assert_ok(cluster_send(cluster, node, !node, tag, sizes[tag]));
	for (dconn_node node = 0; node < 2; node++) {
		for (uint32_t tag = 0; tag < COUNT_OF(sizes); tag++)
			cluster_expect(cluster, node, !node, tag, sizes[tag]);
		assert_ok(cluster_flush(cluster, node, 0));
	}
	expect_link(cluster, 0, 1, "relay");
	expect_warnings(2, "relay", "shaky refused");
}

static void a_node_with_no_backend_relays(void **state)
{
	lists[0] = "fake", lists[1] = lists[2] = lists[3] = "shaky";
	struct cluster *cluster = cluster_start(state, NODES);

	expect_link(cluster, 0, 1, "relay");
	expect_link(cluster, 2, 0, "relay");
	expect_link(cluster, 1, 2, "shaky");
}

static void two_timeouts_are_enough_for_a_backend_that_reaches_nobody(void **state)
{
	((struct cluster *)*state)->connect_timeout = 1;
	faults->mute = true;
	struct cluster *cluster = start(state, "shaky");

	expect_link(cluster, 0, 1, "relay");
	expect_warnings(2, "relay", "shaky: timed out");
	expect_link(cluster, 0, 2, "relay");
	expect_link(cluster, 0, 3, "relay");
	assert_int_equal(faults->dials, 2);
}

static void a_node_that_accepts_and_then_fails_moves_on(void **state)
{
	install("tcp", BUILT("tcp"));
	struct cluster *cluster = start(state, "shaky");

	faults->accepts_fail = true;
	expect_link(cluster, 0, 1, "tcp");
	assert_true(faults->dials <= 4);
}

static void a_link_that_goes_silent_in_mid_stream_loses_nothing(void **state)
{
	const uint32_t count = 200;

	((struct cluster *)*state)->connect_timeout = 4;
	struct cluster *cluster = start(state, "shaky");

	expect_link(cluster, 0, 1, "shaky");
	for (uint32_t tag = 0; tag < count; tag++) {
		faults->mute = tag >= count / 2;
		for (dconn_node node = 0; node < 2; node++)
			assert_ok(cluster_send(cluster, node, !node, tag, (size_t)tag * 10));
	}
	for (dconn_node node = 0; node < 2; node++)
		for (uint32_t tag = 0; tag < count; tag++)
			cluster_expect(cluster, node, !node, tag, (size_t)tag * 10);
	expect_link(cluster, 0, 1, "relay");
	assert_int_equal(cluster_received(cluster, 0, 1), count + 2);
}

static atomic_uint rounds_alive;

static void count_alive(void *context, dconn_node node, unsigned silent_ms)
{
	rounds_alive += !silent_ms;
}

static void watch_node_1(struct cluster *cluster)
{
	struct dconn_watch *watch;

	rounds_alive = 0;
	assert_ok(dconn_watch_create(cluster->dc[0], 5, count_alive, NULL, &watch));
	assert_ok(dconn_watch_set(watch, (dconn_node[]){ 1 }, 1));
}

static void a_watch_that_cannot_connect_fails_no_peer(void **state)
{
	fallback = false;
	faults->refusals = ALWAYS;
	struct cluster *cluster = start(state, "shaky");

	watch_node_1(cluster);
	assert_eventually(faults->dials > 20);
	assert_int_equal(rounds_alive, 0);
	faults->refusals = 0;
	assert_eventually(rounds_alive > 0);
	assert_int_equal(cluster_unreachable(cluster, 0, 1) + cluster_unreachable(cluster, 1, 0),
			 0);
	expect_link(cluster, 0, 1, "shaky");
}

static void a_watch_leaves_a_link_that_goes_silent(void **state)
{
	((struct cluster *)*state)->connect_timeout = 2;
	struct cluster *cluster = start(state, "shaky");

	watch_node_1(cluster);
	assert_eventually(rounds_alive > 0);
	faults->mute = true;
	assert_eventually(strcmp(dconn_peer_backend(cluster->dc[0], 1), "relay") == 0);
	rounds_alive = 0;
	assert_eventually(rounds_alive > 1);
}

static void a_short_flush_goes_around_a_silent_link(void **state)
{
	((struct cluster *)*state)->connect_timeout = 4 * PATIENCE_SECONDS;
	struct cluster *cluster = start(state, "shaky");

	expect_link(cluster, 0, 1, "shaky");
	faults->mute = true;
	assert_ok(cluster_send(cluster, 0, 1, 7, 10));
	assert_ok(cluster_flush(cluster, 0, PATIENCE_SECONDS * 500));
	cluster_expect(cluster, 0, 1, 7, 10);
	assert_string_equal(dconn_peer_backend(cluster->dc[0], 1), "shaky");
}

static void a_node_hands_over_to_a_stopped_peer_and_leaves(void **state)
{
	struct cluster *cluster = start(state, "shaky");
	struct ending *ending = cluster_ending(cluster);

	expect_link(cluster, 0, 1, "shaky");
	faults->mute = true;
	cluster_freeze(cluster, 1);
	assert_ok(cluster_send(cluster, 0, 1, 7, 10));
	assert_ok(cluster_send(cluster, 0, 1, 8, 200000));
	assert_ok(dconn_hand_over(cluster->dc[0], 10, ending_done, ending));
	assert_ok(ending_status(ending));
	cluster_close(cluster, 0);
	cluster_thaw(cluster);
	cluster_expect(cluster, 0, 1, 7, 10);
	cluster_expect(cluster, 0, 1, 8, 200000);
}

static void a_stopped_peer_keeps_its_link(void **state)
{
	((struct cluster *)*state)->connect_timeout = 4;
	struct cluster *cluster = start(state, "shaky");

	expect_link(cluster, 0, 1, "shaky");
	assert_ok(cluster_flush(cluster, 1, 0));
	cluster_freeze(cluster, 1);
	const size_t letters = cluster_letter_count(cluster);

	assert_ok(cluster_send(cluster, 0, 1, 7, 10));
	assert_eventually(cluster_letter_count(cluster) > letters); /* the check */
	hold_for_us(4 * 1000000);
	cluster_thaw(cluster);
	cluster_expect(cluster, 0, 1, 7, 10);
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_int_equal(faults->dials, 1);
}

static void a_backend_without_what_the_caller_needs_is_not_used(void **state)
{
	struct cluster *cluster = *state;
	struct dconn_error error;

	needs = DCONN_NEED_NATIVE_MEMORY;
	lists[0] = "shaky";
	cluster->nodes = 1;
	assert_int_equal(cluster_open(cluster, 0, &error), DCONN_EBACKEND);
	assert_contains(error.text, "shaky: it has no native remote memory");
}

static struct dconn_costs install_built(const char *name)
{
	char file[PATH_MAX];

	snprintf(file, sizeof(file), BUILT("%s"), name, name);
	install(name, file);
	const struct dconn_backend *backend = dlsym(dlopen(file, RTLD_NOW), "dconn_backend");

	assert_non_null(backend);
	return backend->costs;
}

/* "auto" relies on that order, to load no backend that it will not use. */
static void the_build_lists_backends_by_their_score_for_start_up(void **state)
{
	char names[] = DCONN_BACKENDS, *rest = names;
	uint64_t before = 0;

	while (rest) {
		const struct dconn_costs costs = install_built(strsep(&rest, ","));

		assert_true(score_of(costs, 0) > before);
		before = score_of(costs, 0);
	}
	expect_link(start(state, "auto"), 0, 1, "tcp");
	assert_int_equal(warnings, 0);
}

static void heavy_traffic_pays_for_a_slow_start(void **state)
{
	const struct dconn_costs quick = { 500, 25000, 2000 }, fast = { 100000, 5000, 10000 };

	assert_true(score_of(quick, 0) < score_of(fast, 0));
	assert_true(score_of(quick, DCONN_NEED_SPEED) > score_of(fast, DCONN_NEED_SPEED));
}

/* The others rank above tcp, but here they are missing, which nobody need be told. */
static void a_ranking_for_speed_passes_over_what_is_not_there(void **state)
{
	install("tcp", BUILT("tcp"));
	needs = DCONN_NEED_SPEED;
	expect_link(start(state, "auto"), 0, 1, "tcp");
	assert_int_equal(warnings, 0);
}

/* Nodes 0 and 1 have no fabric. */
static void a_fabric_that_some_nodes_lack_costs_no_warning(void **state)
{
	install("tcp", BUILT("tcp"));
	fabric_only = true;
	faults->failed_opens = 2;
	struct cluster *cluster = start(state, "shaky,tcp");

	expect_link(cluster, 2, 3, "shaky");
	expect_link(cluster, 0, 1, "tcp");
	expect_link(cluster, 0, 2, "tcp");
	expect_link(cluster, 3, 1, "tcp");
	assert_int_equal(warnings, 0);
}

static void a_fabric_that_is_there_and_fails_is_told_of(void **state)
{
	install("tcp", BUILT("tcp"));
	fabric_only = true;
	faults->refusals = ALWAYS;
	expect_link(start(state, "shaky,tcp"), 0, 1, "tcp");
	expect_warnings(2, "tcp", "shaky refused");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fallback_test(a_backend_that_will_not_start_is_passed_over),
		fallback_test(a_refused_dial_is_tried_from_the_other_end),
		fallback_test(a_failed_connect_moves_to_the_next_backend),
		fallback_test(without_fallback_only_the_list_is_tried),
		fallback_test(without_fallback_the_whole_list_is_tried),
		fallback_test(ends_with_different_lists_agree),
		fallback_test(the_relay_carries_every_size_in_order),
		fallback_test(a_node_with_no_backend_relays),
		fallback_test(two_timeouts_are_enough_for_a_backend_that_reaches_nobody),
		fallback_test(a_link_that_goes_silent_in_mid_stream_loses_nothing),
		fallback_test(a_node_that_accepts_and_then_fails_moves_on),
		fallback_test(a_watch_that_cannot_connect_fails_no_peer),
		fallback_test(a_watch_leaves_a_link_that_goes_silent),
		fallback_test(a_short_flush_goes_around_a_silent_link),
		fallback_test(a_node_hands_over_to_a_stopped_peer_and_leaves),
		fallback_test(a_stopped_peer_keeps_its_link),
		fallback_test(a_backend_without_what_the_caller_needs_is_not_used),
		fallback_test(the_build_lists_backends_by_their_score_for_start_up),
		fallback_test(heavy_traffic_pays_for_a_slow_start),
		fallback_test(a_ranking_for_speed_passes_over_what_is_not_there),
		fallback_test(a_fabric_that_some_nodes_lack_costs_no_warning),
		fallback_test(a_fabric_that_is_there_and_fails_is_told_of),
	};

	cluster_use_backend("tcp");
	faults = dlsym(dlopen(FAKES "shaky.so", RTLD_NOW), "shaky");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
