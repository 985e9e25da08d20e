/* The ucx backend and its surroundings: UCX's variables, its log, its signal, and its port. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cluster.h"
#include "sockets.h"

static int tear_down(void **state)
{
	const int result = cluster_tear_down(state);

	unsetenv("UCX_TLS");
	unsetenv("UCX_NET_DEVICES");
	return result;
}

#define ucx_test(test) cmocka_unit_test_setup_teardown(test, cluster_set_up, tear_down)

/* Also checks that UCX, which logs to standard output, printed nothing. */
static dconn_status open_in_silence(struct cluster *cluster, struct dconn_error *error)
{
	FILE *capture = tmpfile();
	const int output = dup(STDOUT_FILENO);
	struct stat captured;

	assert_non_null(capture);
	fflush(stdout);
	dup2(fileno(capture), STDOUT_FILENO);
	cluster->nodes = 2;
	const dconn_status status = cluster_open(cluster, 0, error);

	fflush(stdout);
	dup2(output, STDOUT_FILENO);
	close(output);
	assert_ok(fstat(fileno(capture), &captured));
	fclose(capture);
	assert_int_equal(captured.st_size, 0);
	return status;
}

static size_t count_variables(void)
{
	size_t count = 0;

	while (environ[count])
		count++;
	return count;
}

/* First, since UCX takes the signal as it is loaded. */
static void opening_leaves_the_process_as_it_was(void **state)
{
	const size_t variables = count_variables();
	struct sigaction action = { .sa_handler = SIG_IGN };

	assert_ok(sigaction(SIGHUP, &action, NULL));
	assert_ok(open_in_silence(*state, NULL));
	assert_ok(sigaction(SIGHUP, NULL, &action));
	assert_true(action.sa_handler == SIG_IGN);
	assert_int_equal(count_variables(), variables);
}

static void transports_that_reach_no_other_node_are_an_error(void **state)
{
	static const char *const lists[] = { "self,sm", "cuda", "sm,cuda_copy,cuda_ipc",
					     "no_such_transport", "^tcp" };
	struct dconn_error error;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		setenv("UCX_TLS", lists[i], 1);
		assert_int_equal(open_in_silence(*state, &error), DCONN_EBACKEND);
		assert_contains(error.text, "no usable network transport");
		assert_contains(error.text, "UCX_TLS=");
		assert_contains(error.text, lists[i]);
	}
}

static void a_list_with_one_usable_transport_will_do(void **state)
{
	setenv("UCX_TLS", "sm,self,tcp", 1);
	cluster_exchange(cluster_start(state, 2), 0, 1);
}

static void loopback_overrules_the_users_devices(void **state)
{
	setenv("UCX_NET_DEVICES", "no_such_device", 1);
	cluster_exchange(cluster_start(state, 2), 0, 1);
}

static void a_device_that_is_not_there_is_named(void **state)
{
	struct cluster *cluster = *state;
	struct dconn_error error;

	cluster->device = "no_such_device:1";
	assert_int_equal(open_in_silence(cluster, &error), DCONN_EBACKEND);
	assert_contains(error.text, "no RDMA device no_such_device:1");
}

static void junk_at_the_port_closes_that_connection_alone(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	const struct census census = sockets_census();

	assert_int_equal(census.listeners, 2);
	cluster_exchange(cluster, 0, 1);
	for (uint32_t tag = 0; tag < 20; tag++) {
		const int fd = sockets_connect(census.ports[tag % 2]);
		uint8_t *noise = pattern_create(tag, 1000);

		sockets_write(fd, noise, 1000);
		free(noise);
		assert_eventually(sockets_is_closed(fd));
		close(fd);
	}
	cluster_exchange(cluster, 0, 1);
	assert_int_equal(cluster_letter_count(cluster), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ucx_test(opening_leaves_the_process_as_it_was),
		ucx_test(transports_that_reach_no_other_node_are_an_error),
		ucx_test(a_list_with_one_usable_transport_will_do),
		ucx_test(loopback_overrules_the_users_devices),
		ucx_test(a_device_that_is_not_there_is_named),
		ucx_test(junk_at_the_port_closes_that_connection_alone),
	};

	unsetenv("UCX_LOG_LEVEL");
	cluster_use_backend("ucx");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
