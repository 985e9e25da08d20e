/* What every backend may take of a node: ports, descriptors, and no CPU while idle. */
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include <dconn/log.h>
#include <dconn/watch.h>

#include "cluster.h"
#include "sockets.h"

#define MAX_THREADS 64
/* Longer than the tick of a connect. */
#define QUIET_US 1100000
#define QUIET_TRIES 20

struct threads {
	unsigned count;
	long ids[MAX_THREADS];
};

static struct threads list_threads(void)
{
	struct threads threads = { 0 };
	DIR *directory = opendir("/proc/self/task");

	if (!directory)
		return threads;
	for (const struct dirent *entry;
	     threads.count < MAX_THREADS && (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			threads.ids[threads.count++] = strtol(entry->d_name, NULL, 10);
	closedir(directory);
	return threads;
}

static void *do_nothing(void *argument)
{
	return NULL;
}

/* A sanitizer starts a restless thread of its own beside the process's first. */
static struct threads threads_of_others(void)
{
	pthread_t thread;

	assert_ok(pthread_create(&thread, NULL, do_nothing, NULL));
	pthread_join(thread, NULL);
	return list_threads();
}

static bool is_among(const struct threads *threads, long id)
{
	for (unsigned i = 0; i < threads->count; i++)
		if (threads->ids[i] == id)
			return true;
	return false;
}

/* Adds how often the thread has left a CPU. False if it is not asleep. */
static bool add_switches(long id, unsigned long *switches)
{
	char text[256];
	bool asleep = false;

	snprintf(text, sizeof(text), "/proc/self/task/%ld/status", id);
	FILE *status = fopen(text, "r");

	if (!status)
		return false;
	while (fgets(text, sizeof(text), status)) {
		asleep |= strstr(text, "(sleeping)") != NULL;
		if (strstr(text, "ctxt_switches:"))
			*switches += strtoul(strchr(text, ':') + 1, NULL, 10);
	}
	fclose(status);
	return asleep;
}

static bool all_sleep(const struct threads *others, unsigned long *switches)
{
	const struct threads threads = list_threads();
	bool asleep = true;

	for (unsigned i = 0; i < threads.count; i++)
		if (!is_among(others, threads.ids[i]))
			asleep &= add_switches(threads.ids[i], switches);
	return asleep;
}

static bool stays_quiet(const struct threads *others)
{
	unsigned long before = 0, after = 0;

	hold_for_us(50000);
	const bool slept = all_sleep(others, &before);

	hold_for_us(QUIET_US);
	return slept && all_sleep(others, &after) && before > 0 && after == before;
}

static void note_alive(void *alive, dconn_node node, unsigned silent_ms)
{
	if (!silent_ms)
		*(atomic_bool *)alive = true;
}

/* Leaves a watch with no nodes, and a log that is stopped. */
static void watch_and_elect(struct cluster *cluster)
{
	static const dconn_node pair[] = { 0, 1 };
	static atomic_bool alive;
	struct dconn_watch *watch;
	struct dconn_log *logs[2];

	alive = false;
	assert_ok(dconn_watch_create(cluster->dc[0], scaled(5, 50), note_alive, &alive, &watch));
	assert_ok(dconn_watch_set(watch, &pair[1], 1));
	for (dconn_node node = 0; node < 2; node++) {
		assert_ok(dconn_log_create(cluster->dc[node], "", 0, pair, 2, 1, NULL, NULL, NULL,
					   &logs[node]));
		assert_ok(dconn_log_start(logs[node], scaled(5, 50)));
	}
	assert_eventually(alive && dconn_log_leader(logs[1]) == 0);
	assert_ok(dconn_watch_set(watch, NULL, 0));
	for (dconn_node node = 0; node < 2; node++)
		assert_ok(dconn_log_stop(logs[node]));
}

static void idle_nodes_never_wake(void **state)
{
	const struct threads others = threads_of_others();
	struct cluster *cluster = cluster_start(state, 4);
	unsigned tries = 0;

	/* One link in use, one closed, and a node that never had one. */
	cluster_exchange(cluster, 0, 1);
	watch_and_elect(cluster);
	assert_ok(cluster_send(cluster, 0, 2, 0, 1000000));
	cluster_expect(cluster, 0, 2, 0, 1000000);
	assert_ok(dconn_disconnect(cluster->dc[0], 2));
	while (!stays_quiet(&others))
		assert_true(++tries < QUIET_TRIES);
	assert_int_equal(sockets_census().keepalives, 0);
	cluster_exchange(cluster, 1, 0);
}

static double cpu_seconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* CPU time, which a busy machine can only lower. */
static bool spins(void)
{
	const double before = cpu_seconds();

	hold_for_us(400000);
	return cpu_seconds() - before >= 0.2;
}

static void the_wait_for_a_stopped_peer_does_not_spin(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_hold_sideband(cluster);
	assert_ok(dconn_connect(cluster->dc[0], 1));
	assert_eventually(cluster_letter_count(cluster) == 1);
	cluster_freeze(cluster, 0);
	cluster_release_sideband(cluster);
	for (unsigned tries = 1; spins(); tries++) /* the dial itself takes some */
		assert_true(tries < scaled(3, 10));
	cluster_thaw(cluster);
	cluster_exchange(cluster, 1, 0);
}

static void listeners_keep_to_loopback_and_the_port_range(void **state)
{
	struct cluster *cluster = *state;

	cluster->first_port = 23100;
	cluster->last_port = 23599;
	cluster_start(state, scaled(8, 2));
	cluster_exchange(cluster, 0, cluster->nodes - 1);
	const struct census census = sockets_census();

	assert_int_equal(census.exposed, 0);
	for (unsigned i = 0; i < census.listeners; i++)
		assert_in_range(census.ports[i], cluster->first_port, cluster->last_port);
}

/* A backend that needs no port may start all the same. */
static void a_full_port_range_is_an_error(void **state)
{
	struct cluster *cluster = *state;
	const int taken = sockets_listen(&cluster->first_port);
	struct dconn_error error;
	char port[8];

	cluster->nodes = 2;
	cluster->last_port = cluster->first_port;
	snprintf(port, sizeof(port), "%u", cluster->first_port);
	if (cluster_open(cluster, 0, &error) != DCONN_OK)
		assert_contains(error.text, port);
	close(taken);
	assert_int_equal(sockets_census().listeners, 0);
}

static void talk_and_close(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_exchange(cluster, 0, 1);
	cluster_close(cluster, 0);
	cluster_close(cluster, 1);
}

/* The first round lets a backend's library take what it keeps for the process. */
static void closing_leaves_no_descriptor(void **state)
{
	talk_and_close(state);
	const unsigned before = sockets_census().descriptors;

	talk_and_close(state);
	assert_eventually(sockets_census().descriptors <= before);
}

static void reconnecting_takes_no_more_descriptors(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_exchange(cluster, 0, 1);
	const unsigned connected = sockets_census().descriptors;

	for (unsigned round = 0; round < scaled(20, 6); round++) {
		const size_t letters = cluster_letter_count(cluster);

		assert_ok(dconn_disconnect(cluster->dc[round % 2], !(round % 2)));
		assert_eventually(cluster_letter_count(cluster) > letters);
		cluster_exchange(cluster, 0, 1);
	}
	assert_eventually(sockets_census().descriptors <= connected);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(idle_nodes_never_wake),
		cluster_test(the_wait_for_a_stopped_peer_does_not_spin),
		cluster_test(listeners_keep_to_loopback_and_the_port_range),
		cluster_test(a_full_port_range_is_an_error),
		cluster_test(closing_leaves_no_descriptor),
		cluster_test(reconnecting_takes_no_more_descriptors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
