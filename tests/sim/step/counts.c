#include "step/counts.h"

#include <stdio.h>
#include <sys/mman.h>

#include "record.h"

static const char *const names[COUNTS] = {
	[COUNT_HEALTHY_RUNS] = "runs that had to end well",
	[COUNT_PAUSES] = "short pauses",
	[COUNT_CUTS] = "short cuts",
	[COUNT_RESETS] = "resets",
	[COUNT_WAKES] = "nodes that the head woke",
	[COUNT_BLOCKAGES] = "long cuts of the backends alone",
	[COUNT_RANK_DEATHS] = "ranks that crashed, aborted or exited early",
	[COUNT_AGENT_DEATHS] = "agents killed",
	[COUNT_SILENCED_NODES] = "nodes silent for too long",
	[COUNT_SILENCED_NEIGHBOURS] = "of those, together with their watchers",
	[COUNT_TIMELY_LOSSES] = "of those, lost in time by the watch over all nodes",
	[COUNT_DELAYED_JOINS] = "nodes that met a short cut and resets before they joined",
	[COUNT_PREVENTED_JOINS] = "nodes silent for too long before they joined",
	[COUNT_REMOVED_NODES] = "late nodes that were lost once the job no longer had them",
	[COUNT_ABSENT_HEADS] = "heads stopped or cut off for long",
	[COUNT_LOST_HEADS] = "heads cut off for good",
	[COUNT_FENCES] = "fences left",
	[COUNT_GETS] = "gets answered",
	[COUNT_LATE_GETS] = "gets answered after the rank's node had finished",
	[COUNT_LOOKUPS] = "lookups answered",
	[COUNT_ECHOES] = "numbered messages delivered",
	[COUNT_REDUCTIONS] = "waits inside MPI left",
	[COUNT_SHRUNK_REDUCTIONS] = "waits inside MPI left after a loss",
	[COUNT_FAILED_CALLS] = "calls that failed with cause",
	[COUNT_IDLE_SPELLS] = "idle spells",
	[COUNT_ENDINGS] = "steps ended by the head",
	[COUNT_LOSSES] = "losses heard",
	[COUNT_LEADER_ENDINGS] = "steps ended by the agents' leader",
	[COUNT_LEADER_LOSSES] = "losses heard from the agents' leader",
};

static unsigned long *counts;

void counts_open(void)
{
	counts = mmap(NULL, COUNTS * sizeof(*counts), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(counts != MAP_FAILED, "the simulator is out of memory");
}

void count(enum count what)
{
	counts[what]++;
}

bool counts_print(void)
{
	bool all = true;

	for (enum count what = 0; what < COUNTS; what++) {
		printf("%12lu  %s\n", counts[what], names[what]);
		all &= counts[what] > 0;
	}
	return all;
}
