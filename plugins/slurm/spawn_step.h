/* The srun that starts a spawned step, in the allocation of its parent. */
#ifndef DCONN_SLURM_SPAWN_STEP_H
#define DCONN_SLURM_SPAWN_STEP_H

#include "head/launch.h"

struct spawn_step {
	uint32_t job, rank_count;
	const char *name;
	bool overcommits, labels, goes_on; /* as the root's srun does */
};

/* False if the allocation is too small. Asks slurmctld. */
bool spawn_step_plan(const struct spawn_step *step, struct command *command,
		     struct dconn_error *error);

#endif
