/* The ofi backend and its surroundings: libfabric's variables, its signals, and its port. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cluster.h"
#include "sockets.h"

/* libfabric reads FI_PROVIDER once, so each value needs a process that has not loaded it. */
static struct dconn_error failure_with_provider(struct cluster *cluster, const char *provider)
{
	struct dconn_error error = { "" };
	int ends[2], status;

	assert_ok(pipe(ends));
	const pid_t child = fork();

	if (child == 0) {
		setenv("FI_PROVIDER", provider, 1);
		cluster->nodes = 2;
		if (cluster_open(cluster, 0, &error) == DCONN_OK)
			error.text[0] = '\0';
		_exit(write(ends[1], &error, sizeof(error)) != sizeof(error));
	}
	close(ends[1]);
	assert_int_equal(read(ends[0], &error, sizeof(error)), sizeof(error));
	close(ends[0]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_ok(status);
	return error;
}

static void the_users_provider_is_obeyed(void **state)
{
	/* One that does not exist, one that reaches no other node, and one that must be polled. */
	static const char *const unfit[] = { "no_such_provider", "shm", "udp" };

	for (size_t i = 0; i < COUNT_OF(unfit); i++) {
		const struct dconn_error error = failure_with_provider(*state, unfit[i]);

		assert_contains(error.text, "no usable provider with FI_PROVIDER=");
		assert_contains(error.text, unfit[i]);
	}
	const struct dconn_error error = failure_with_provider(*state, "tcp");

	assert_string_equal(error.text, "");
}

/* The whole environment as one string, for the caller to free. */
static char *describe_environment(void)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	assert_non_null(stream);
	for (char **entry = environ; *entry; entry++)
		fprintf(stream, "%s\n", *entry);
	assert_ok(fclose(stream));
	return text;
}

/* Returns how many bytes were printed meanwhile. */
static off_t open_and_listen(struct cluster *cluster)
{
	FILE *capture = tmpfile();
	const int saved[] = { dup(STDOUT_FILENO), dup(STDERR_FILENO) };
	struct stat captured;

	assert_non_null(capture);
	fflush(stdout);
	for (int i = 0; i < 2; i++)
		dup2(fileno(capture), STDOUT_FILENO + i);
	cluster->nodes = 2;
	const dconn_status status = cluster_open(cluster, 0, NULL);

	fflush(stdout);
	for (int i = 0; i < 2; i++) {
		dup2(saved[i], STDOUT_FILENO + i);
		close(saved[i]);
	}
	assert_ok(status);
	assert_ok(fstat(fileno(capture), &captured));
	fclose(capture);
	return captured.st_size;
}

/* The first to load libfabric here, since that is when signals are taken. */
static void opening_leaves_the_process_as_it_was(void **state)
{
	struct sigaction before[NSIG] = { 0 }, after[NSIG] = { 0 };
	char *environment = describe_environment();

	for (int number = 1; number < NSIG; number++)
		sigaction(number, NULL, &before[number]);
	assert_int_equal(open_and_listen(*state), 0);
	for (int number = 1; number < NSIG; number++) {
		sigaction(number, NULL, &after[number]);
		assert_true(after[number].sa_handler == before[number].sa_handler);
	}
	char *now = describe_environment();

	assert_string_equal(now, environment);
	free(now);
	free(environment);
}

static void a_device_that_is_not_there_is_named(void **state)
{
	struct cluster *cluster = *state;
	struct dconn_error error;

	cluster->nodes = 2;
	cluster->device = "no_such_device:1";
	assert_int_equal(cluster_open(cluster, 0, &error), DCONN_EBACKEND);
	assert_contains(error.text, "RDMA device no_such_device:1");
}

/* Node 1 gets a request of node 0's in which one byte, counted from the provider's name, is off. */
static struct dconn_error refusal_of_altered_address(void **state, int offset)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_hold_sideband(cluster);
	assert_ok(dconn_connect(cluster->dc[0], 1));
	const struct letter *request = cluster_letter(cluster, 0);
	uint8_t bytes[512];

	assert_in_range(request->size, 1, sizeof(bytes));
	memcpy(bytes, request->bytes, request->size);
	uint8_t *provider = memmem(bytes, request->size, "tcp", strlen("tcp"));

	assert_non_null(provider);
	provider[offset] ^= 'c' ^ 'x';
	assert_ok(cluster_send(cluster, 1, 0, 0, 10));
	assert_eventually(cluster_letter_count(cluster) == 2);
	assert_ok(dconn_sideband_input(cluster->dc[1], bytes, request->size));
	assert_eventually(cluster_unreachable(cluster, 1, 0));
	return cluster_why(cluster, 1);
}

static void a_peer_on_another_provider_is_refused(void **state)
{
	const struct dconn_error why = refusal_of_altered_address(state, 1);

	assert_contains(why.text, "the provider tcp");
	assert_contains(why.text, "the other txp");
}

static void a_malformed_address_is_refused(void **state)
{
	const struct dconn_error why = refusal_of_altered_address(state, -2); /* in its length */

	assert_contains(why.text, "malformed");
}

/* Unlike sockets_is_closed(), it allows for the rejection that the provider may send first. */
static bool has_ended(int fd)
{
	uint8_t rejection[512];
	const ssize_t size = recv(fd, rejection, sizeof(rejection), MSG_DONTWAIT);

	return size == 0 || (size < 0 && errno != EAGAIN);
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
		assert_eventually(has_ended(fd));
		close(fd);
	}
	cluster_exchange(cluster, 0, 1);
	assert_int_equal(cluster_letter_count(cluster), 1);
}

static void a_silent_stranger_delays_nobody(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	const struct census census = sockets_census();
	const int silent = sockets_connect(census.ports[0]),
		  slow = sockets_connect(census.ports[1]);

	sockets_write(slow, "\3", 1);
	cluster_exchange(cluster, 0, 1);
	close(silent);
	close(slow);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(the_users_provider_is_obeyed),
		cluster_test(opening_leaves_the_process_as_it_was),
		cluster_test(a_device_that_is_not_there_is_named),
		cluster_test(a_peer_on_another_provider_is_refused),
		cluster_test(a_malformed_address_is_refused),
		cluster_test(junk_at_the_port_closes_that_connection_alone),
		cluster_test(a_silent_stranger_delays_nobody),
	};

	unsetenv("FI_PROVIDER");
	unsetenv("FI_LOG_LEVEL");
	cluster_use_backend("ofi");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
