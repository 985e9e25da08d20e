/*
 * A set of libdconn nodes, spread over the ranks and set up as the settings say. A rank may host
 * none of them, or several. There is one team at a time.
 */
#ifndef DCONN_CMD_BENCH_COMMON_TEAM_H
#define DCONN_CMD_BENCH_COMMON_TEAM_H

#include <dconn/dconn.h>

#include "config/settings.h"

struct team_plan {
	uint32_t nodes;
	const uint32_t *ranks;        /* by node; NULL for one node on each rank */
	dconn_message_fn *on_message; /* its context is the receiver's struct team_node */
	bool without_pool;
};

struct team_node {
	dconn_node id;
	struct dconn *dc;
};

/* Every rank calls these, and they wait for all. team_start() comes before the first team. */
void team_start(void);
/* `plan` lasts until team_close(), which reports the backends that rank 0's nodes used. */
void team_open(const struct team_plan *plan);
void team_close(void);

/* What every node of a benchmark is opened with. It needs no launcher. */
dconn_status team_configure(struct dconn_options *options, const struct settings *settings,
			    bool simulated);

/* A node that this rank hosts. */
struct dconn *team_instance(dconn_node node);

#endif
