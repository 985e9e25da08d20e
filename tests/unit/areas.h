/*
 * What the tests of remote memory share: registered memory, and accesses that wait for
 * their end.
 */
#ifndef DCONN_TESTS_AREAS_H
#define DCONN_TESTS_AREAS_H

#include <dconn/memory.h>

#include "cluster.h"

/* A cluster_test() that may create areas. */
#define area_test(test) cmocka_unit_test_setup_teardown(test, cluster_set_up, areas_tear_down)

/* Zeroed memory, registered. It lasts until the cluster has closed. */
struct area {
	struct area *older;
	struct dconn_region *region;
	struct dconn_handle handle;
	size_t size;
	uint8_t *bytes;
};

int areas_tear_down(void **state);
/* Nobody is granted anything. */
struct area *area_create(struct cluster *cluster, dconn_node owner, size_t size, unsigned flags);
/* Every peer may write. */
struct area *area_create_open(struct cluster *cluster, dconn_node owner, size_t size,
			      unsigned flags);
bool is_zero(const uint8_t *bytes, size_t size);

/* Starts to write a pattern. */
struct ending *area_start_write(struct cluster *cluster, dconn_node from, const struct area *area,
				uint64_t offset, uint32_t tag, size_t size);
/* These wait for the outcome. */
dconn_status area_write(struct cluster *cluster, dconn_node from, const struct area *area,
			uint64_t offset, uint32_t tag, size_t size);
dconn_status area_read(struct cluster *cluster, dconn_node from, const struct area *area,
		       uint64_t offset, void *data, size_t size);
/* Reads the first word and writes it back, so that `from` has the keys that it can get. */
void area_warm(struct cluster *cluster, dconn_node from, const struct area *area);

/* How many messages `from` has queued for `to`, once nothing is on its way between them. */
uint64_t messages_between(struct cluster *cluster, dconn_node from, dconn_node to);
/* What the backend of a node's best route can do here. */
uint64_t capabilities_of(struct cluster *cluster, dconn_node node);
/* Closes the link at once, whatever is under way on it, and waits until `at` has done so. */
void cut_link(struct cluster *cluster, dconn_node at, dconn_node node);

#endif
