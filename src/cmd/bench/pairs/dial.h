/*
 * Tries one backend between the nodes. The sideband is a series of PMIx fences, so it works as long
 * as the launcher does, whatever the nodes' own network does.
 */
#ifndef DCONN_CMD_BENCH_PAIRS_DIAL_H
#define DCONN_CMD_BENCH_PAIRS_DIAL_H

#include <dconn/backend.h>

#include "cmd/check/backends.h"
#include "net/socket.h"
#include "util/wire.h"

/* Up to here all pairs are tried. Beyond, a node dials those that are 1, 2, 4... after it. */
#define ALL_PAIRS_UP_TO 64
#define MOST_DIALS 32

struct node_table {
	uint32_t count;
	uint32_t *ranks; /* by node: the rank that acts for it */
	dconn_node self; /* DCONN_NO_NODE if this rank acts for none */
	uint8_t secret[DCONN_SECRET_SIZE];
	struct port_range ports;
};

/* What one node has found. A text is empty if all went well. */
struct dial_results {
	struct dconn_error start;
	struct dconn_error dials[MOST_DIALS];
	bool skipped[MOST_DIALS]; /* the backend has not started at one end */
};

/* The node that `node` dials as its `index`th. False past the last. */
bool dial_target(uint32_t count, dconn_node node, unsigned index, dconn_node *target);
/* Every rank calls it. */
void dial_all(const struct node_table *nodes, const struct backend_trial *backend,
	      struct dial_results *results);

#endif
