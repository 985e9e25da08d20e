/* One log on the nodes of a cluster, and what its callbacks have brought. Entries are patterns. */
#ifndef DCONN_TESTS_REPLICAS_H
#define DCONN_TESTS_REPLICAS_H

#include <dconn/log.h>

#include "cluster.h"

#define MOST_REPLICAS 3
#define CAPACITY 256
/* No round ends during a test, so nothing that happens is owed to silence, or to a busy machine. */
#define ENDLESS_MS 60000

struct replica {
	struct dconn_log *log;
	atomic_uint count;
	atomic_uint tags[CAPACITY];
	atomic_uint leader, count_when_named;
	atomic_bool damaged; /* an entry was no pattern, or out of order */
};

/* Static, since callbacks go on if an assertion ends the test. */
extern struct replica replicas[MOST_REPLICAS];

/* Every node of the cluster is a candidate. */
void replica_create(struct cluster *cluster, dconn_node node);
/*
 * Opens the nodes, starts the log on each with endless rounds, and waits until all
 * follow node 0.
 */
struct cluster *replicas_start(void **state, uint32_t nodes);
/* Closes a node, and has the others find their links to it reset. */
void replica_crash(struct cluster *cluster, dconn_node node);
void await_leader(dconn_node at, dconn_node leader);

/* The size of the entry with this tag. */
size_t entry_size(uint32_t tag);
/* `ending` may be NULL. */
dconn_status replica_append(dconn_node at, uint32_t tag, struct ending *ending);
/* Appends the tags from `first` up to `end` at once, and waits until they are committed. */
void replica_commit(struct cluster *cluster, dconn_node at, uint32_t first, uint32_t end);
/* Waits until the node has the tags from 0 up to `end`. It must have no others. */
void expect_entries(dconn_node at, uint32_t end);
unsigned count_tag(dconn_node at, uint32_t tag);
/* Waits until each node has this tag. All before it must be the same everywhere. */
void expect_agreement(struct cluster *cluster, uint32_t tag);

#endif
