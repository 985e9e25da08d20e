/* The ofi backend on providers whose hardware is not here: see providers/stand_in.h. */
#include <dlfcn.h>
#include <signal.h>

#include "cluster.h"
#include "providers/stand_in.h"
#include "util/clock.h"

#define DIRECTORY BUILD_DIR "/tests/unit/providers/" LT_OBJDIR

static struct stand_in *fake;

static void configure(struct dconn_options *options, dconn_node node)
{
	assert_ok(dconn_options_set_backend_dir(options, DIRECTORY));
	dconn_options_set_fabric_only(options, true);
}

static int set_up(void **state)
{
	cluster_set_up(state);
	((struct cluster *)*state)->configure = configure;
	return 0;
}

#define provider_test(test) cmocka_unit_test_setup_teardown(test, set_up, cluster_tear_down)

/* The larger ones are read from the sender's memory. */
static void expect_messages(void **state, const char *provider)
{
	static const size_t sizes[] = { 4, 16000, 20000, 3 << 20, 100, 1 << 20 };
	struct cluster *cluster = cluster_start(state, 3);

	assert_string_equal(fake->opened, provider);
	for (dconn_node from = 0; from < 3; from++)
		for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
			assert_ok(cluster_send(cluster, from, (from + 1) % 3, i, sizes[i]));
	for (dconn_node from = 0; from < 3; from++)
		for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
			cluster_expect(cluster, from, (from + 1) % 3, i, sizes[i]);
}

static void efa_carries_messages_on_the_device_that_is_named(void **state)
{
	struct cluster *cluster = *state;

	*fake = (struct stand_in){ .offers = { "opx", "efa" } };
	cluster->device = "EFA_0";
	expect_messages(state, "efa");
	assert_false(fake->makes_files);
}

static void opx_carries_messages_and_leaves_no_trace(void **state)
{
	struct cluster *cluster = *state;
	struct sigaction action = { .sa_handler = SIG_DFL };

	assert_ok(sigaction(SIGTERM, &action, NULL));
	cluster->address = "192.0.2.1"; /* only says that the nodes are several machines */
	*fake = (struct stand_in){ .offers = { "opx" } };
	expect_messages(state, "opx");
	assert_false(fake->makes_files);
	assert_ok(sigaction(SIGTERM, NULL, &action));
	assert_true(action.sa_handler == SIG_DFL);
}

static void any_provider_without_a_descriptor_is_polled(void **state)
{
	*fake = (struct stand_in){ .offers = { "psm2" } };
	expect_messages(state, "psm2");
}

static void the_next_provider_is_tried(void **state)
{
	*fake = (struct stand_in){ .offers = { "cxi", "efa", "opx" } };
	expect_messages(state, "efa");
}

static struct dconn_error refusal(struct cluster *cluster)
{
	struct dconn_error error;

	cluster->nodes = 2;
	assert_int_equal(cluster_open(cluster, 0, &error), DCONN_EBACKEND);
	assert_null(fake->opened);
	return error;
}

static void a_provider_that_does_not_start_is_named(void **state)
{
	*fake = (struct stand_in){ .offers = { "cxi" } };
	const struct dconn_error error = refusal(*state);

	assert_contains(error.text, "cxi does not start on cxi0: Permission denied");
}

static void a_provider_that_may_open_sockets_is_no_fabric(void **state)
{
	*fake = (struct stand_in){ .offers = { "psm3", "ucx" } };
	const struct dconn_error error = refusal(*state);

	assert_contains(error.text, "no usable provider but sockets");
}

/* Of two nodes. A busy machine makes polls rarer, never more frequent. */
static bool polls_are_rare(void)
{
	const unsigned before = fake->polls;
	const uint64_t began_ms = clock_ms();

	assert_eventually(fake->polls >= before + 20);
	return clock_ms() - began_ms >= 60;
}

static void polls_slow_down_while_idle_and_a_message_still_arrives(void **state)
{
	*fake = (struct stand_in){ .offers = { "efa" } };
	struct cluster *cluster = cluster_start(state, 2);
	unsigned tries = 0;

	assert_ok(cluster_send(cluster, 0, 1, 7, 1 << 20));
	cluster_expect(cluster, 0, 1, 7, 1 << 20);
	while (!polls_are_rare())
		assert_true(++tries < 1000);
	cluster_exchange(cluster, 0, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		provider_test(efa_carries_messages_on_the_device_that_is_named),
		provider_test(opx_carries_messages_and_leaves_no_trace),
		provider_test(any_provider_without_a_descriptor_is_polled),
		provider_test(the_next_provider_is_tried),
		provider_test(a_provider_that_does_not_start_is_named),
		provider_test(a_provider_that_may_open_sockets_is_no_fabric),
		provider_test(polls_slow_down_while_idle_and_a_message_still_arrives),
	};

	unsetenv("FI_PROVIDER");
	cluster_use_backend("ofi");
	fake = dlsym(dlopen(DIRECTORY "ofi.so", RTLD_NOW), "stand_in");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
