/*
 * The least that a server of PMI-2 can do for pmi2-timing-probe, as libpmix does not speak that
 * protocol. It trusts its clients: each read is one whole request, and no value needs escaping.
 */
#ifndef BARE_PMI2_H
#define BARE_PMI2_H

#include "bare-pmix.h"

struct data {
	char *bytes; /* from malloc() */
	uint64_t size;
};

/* Takes this node's data, and returns that of all nodes. */
typedef struct data allgather_fn(struct data own);

/* Serves the node's bare-tasks until all have finalized. */
void bare_pmi2_serve_tasks(const struct bare_job *job, allgather_fn *allgather);

#endif
