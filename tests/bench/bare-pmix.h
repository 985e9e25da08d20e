/* A PMIx server of libpmix alone, for bare-server and bare-node. Any failure ends the process. */
#ifndef BARE_PMIX_H
#define BARE_PMIX_H

#include <err.h>
#include <pmix_server.h>
#include <stdbool.h>
#include <stdint.h>

#define MUST(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

/* Hosts are node0, node1 and so on, and ranks are in blocks. */
struct bare_job {
	uint32_t node; /* this one */
	uint32_t nodes, ranks_each;
};

/*
 * Registers the job's size, its node and process maps, and this node's ranks. `fence` may be NULL,
 * and then only fences within the node work.
 */
void bare_pmix_start(const struct bare_job *job, pmix_server_fencenb_fn_t fence);
/* Runs the program as each of the node's ranks, unless it is empty. False if a rank fails. */
bool bare_pmix_run(const struct bare_job *job, char *const *program);
/* Instead of that: gives each bare-task its variables, and waits until all have finalized. */
void bare_pmix_serve_tasks(const struct bare_job *job);

#endif
