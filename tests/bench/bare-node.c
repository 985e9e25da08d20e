/*
 * The yardstick of one-node: libpmix alone, with its default stores, as the first node of a job
 * whose other nodes do not exist.
 *
 *   bare-node NODES RANKS_EACH [PROGRAM ARG...]
 *
 * It prints the same last line, of its own process. So the CPU time includes starting the ranks,
 * and the time until they may run leaves out the dynamic loader.
 */
#include <stdlib.h>

#include "bare-pmix.h"
#include "trial.h"
#include "util/clock.h"

int main(int argc, char **argv)
{
	const uint64_t start_us = clock_us();
	const struct trial trial = trial_parse(argc, argv);
	const struct bare_job job = { .nodes = trial.nodes, .ranks_each = trial.ranks_each };
	struct rusage usage;
	uint64_t ready_us;

	bare_pmix_start(&job, NULL);
	ready_us = clock_us() - start_us;
	if (!bare_pmix_run(&job, trial.program))
		return EXIT_FAILURE;
	MUST(getrusage(RUSAGE_SELF, &usage) == 0);
	trial_report(&trial, &usage, ready_us);
	return EXIT_SUCCESS;
}
