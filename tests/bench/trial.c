#include "trial.h"

#include <err.h>
#include <stdio.h>

#include "ranks.h"
#include "util/text.h"

struct trial trial_parse(int argc, char *const *argv)
{
	struct trial trial;

	if (argc < 3 || !text_to_number(argv[1], 1, DCONN_MAX_NODES, &trial.nodes) ||
	    !text_to_number(argv[2], 1, MOST_RANKS_EACH, &trial.ranks_each))
		errx(2, "give NODES RANKS_EACH [PROGRAM ARG...], with 1 to %u nodes of 1 to %u",
		     DCONN_MAX_NODES, MOST_RANKS_EACH);
	trial.program = argv + 3;
	return trial;
}

static double ms_of(struct timeval time)
{
	return (double)time.tv_sec * 1000 + (double)time.tv_usec / 1000;
}

void trial_report(const struct trial *trial, const struct rusage *server, uint64_t ready_us)
{
	printf("nodes=%u ranks=%u agent_cpu_ms=%.1f agent_mib=%.1f ready_ms=%.1f\n", trial->nodes,
	       trial->nodes * trial->ranks_each, ms_of(server->ru_utime) + ms_of(server->ru_stime),
	       (double)server->ru_maxrss / 1024, (double)ready_us / 1000);
}
