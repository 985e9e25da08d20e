/*
 * Several instances of libdconn in one process, on the loopback device, with a sideband that a test
 * can hold back. It records what the callbacks bring. It uses the public API alone.
 *
 *   DCONN_TEST_BACKENDS   the backends to run, such as "verbs,ucx"; by default all that were built
 *   DCONN_TEST_ONLY       the tests to run on them, such as "a_queue_*"
 *   DCONN_TEST_ADDRESS    every node's address, in place of 127.0.0.1
 *   DCONN_TEST_DEVICE     every node's RDMA device
 */
#ifndef DCONN_TESTS_CLUSTER_H
#define DCONN_TESTS_CLUSTER_H

#include <semaphore.h>
#include <stdatomic.h>

#include <dconn/dconn.h>

#include "unit.h"

#define CLUSTER_MAX_NODES 24

/* A test whose state is a struct cluster with no node open. */
#define cluster_test(test) cmocka_unit_test_setup_teardown(test, cluster_set_up, cluster_tear_down)

struct cluster {
	/* Read by each cluster_open(). */
	uint32_t nodes;
	const char *address;
	const char *device; /* NULL for the default */
	uint8_t secret[DCONN_SECRET_SIZE];
	uint16_t first_port, last_port;
	unsigned connect_timeout;                                          /* 0 for the default */
	void (*configure)(struct dconn_options *options, dconn_node node); /* last; may be NULL */

	struct dconn *dc[CLUSTER_MAX_NODES]; /* NULL unless open */
	struct records *records;
};

struct letter {
	dconn_node to;
	size_t size;
	uint8_t bytes[];
};

/* How one call ended. Read `status` and `result` once `calls` is above 0. */
struct ending {
	atomic_uint calls;
	dconn_status status;
	struct dconn_gathered *result;
	sem_t ended;
};

/* The backend of the clusters to come: one of this build's. */
void cluster_use_backend(const char *name);
const char *cluster_backend(void);
/*
 * Calls `run` with each backend in use, and returns 0 if it always did. A backend that lacks its
 * device here is tested for saying so, unless DCONN_TEST_BACKENDS asks for it.
 */
int cluster_for_each_backend(int (*run)(void));
/*
 * For `run`: an array of tests in which no backend has a part. They run when tcp is in use, since
 * the others are slow to open. Returns how many failed.
 */
#define cluster_run_on_tcp_alone(tests) cluster_run_if_tcp(tests, COUNT_OF(tests))
int cluster_run_if_tcp(const struct CMUnitTest *tests, size_t count);

int cluster_set_up(void **state);
int cluster_tear_down(void **state);
/* Opens nodes 0 to `nodes` - 1 of the cluster in *state. */
struct cluster *cluster_start(void **state, uint32_t nodes);
dconn_status cluster_open(struct cluster *cluster, dconn_node node, struct dconn_error *error);
/* What the sideband has for it is lost from now on. */
void cluster_close(struct cluster *cluster, dconn_node node);

void cluster_hold_sideband(struct cluster *cluster);
void cluster_release_sideband(struct cluster *cluster);
/* All that was ever given to the sideband. A letter lasts as long as the cluster. */
size_t cluster_letter_count(struct cluster *cluster);
const struct letter *cluster_letter(struct cluster *cluster, size_t index);

/* Stops a node's progress thread, as if its process were stopped. One node at a time. */
void cluster_freeze(struct cluster *cluster, dconn_node node);
void cluster_thaw(struct cluster *cluster);

/* `size` bytes that follow from `tag`, for the caller to free. The first four are the tag. */
uint8_t *pattern_create(uint32_t tag, size_t size);
bool pattern_matches(const void *data, uint32_t tag, size_t size);

/* Sends a pattern. Any thread. */
dconn_status cluster_send(struct cluster *cluster, dconn_node from, dconn_node to, uint32_t tag,
			  size_t size);
size_t cluster_received(struct cluster *cluster, dconn_node from, dconn_node to);
/* Waits for the next message that was not taken yet. It lasts as long as the cluster. */
const struct letter *cluster_take(struct cluster *cluster, dconn_node from, dconn_node to);
/* Takes a message, which must be this pattern. */
void cluster_expect(struct cluster *cluster, dconn_node from, dconn_node to, uint32_t tag,
		    size_t size);
/* Passes one message each way. */
void cluster_exchange(struct cluster *cluster, dconn_node a, dconn_node b);
/* Waits for the outcome. */
dconn_status cluster_flush(struct cluster *cluster, dconn_node node, unsigned timeout_ms);

/* How often `at` was told that `node` is unreachable, and the latest reason. */
unsigned cluster_unreachable(struct cluster *cluster, dconn_node at, dconn_node node);
struct dconn_error cluster_why(struct cluster *cluster, dconn_node at);

/* The cluster frees it, with its result, and fails the test if it ended twice. Any thread. */
struct ending *cluster_ending(struct cluster *cluster);
/* Callbacks whose context is an ending. */
dconn_done_fn ending_done;
dconn_gathered_fn ending_gathered;
/* False if it does not end. Any thread. */
bool ending_wait(struct ending *ending);
dconn_status ending_status(struct ending *ending);

#endif
