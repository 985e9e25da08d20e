/* What a series of runs has exercised. Each run is a process, so the counts are shared memory. */
#ifndef DCONN_SIM_STEP_COUNTS_H
#define DCONN_SIM_STEP_COUNTS_H

#include <stdbool.h>

enum count {
	COUNT_HEALTHY_RUNS,
	COUNT_PAUSES,
	COUNT_CUTS,
	COUNT_RESETS,
	COUNT_WAKES,
	COUNT_BLOCKAGES,
	COUNT_RANK_DEATHS,
	COUNT_AGENT_DEATHS,
	COUNT_SILENCED_NODES,
	COUNT_SILENCED_NEIGHBOURS,
	COUNT_TIMELY_LOSSES,
	COUNT_ABSENT_HEADS,
	COUNT_FENCES,
	COUNT_GETS,
	COUNT_LATE_GETS,
	COUNT_LOOKUPS,
	COUNT_ECHOES,
	COUNT_REDUCTIONS,
	COUNT_SHRUNK_REDUCTIONS,
	COUNT_FAILED_CALLS,
	COUNT_IDLE_SPELLS,
	COUNT_ENDINGS,
	COUNT_LOSSES,
	COUNT_LEADER_ENDINGS,
	COUNT_LEADER_LOSSES,
	COUNTS,
};

/* Before the first fork. */
void counts_open(void);
void count(enum count what);
/* Returns whether none is 0. */
bool counts_print(void);

#endif
