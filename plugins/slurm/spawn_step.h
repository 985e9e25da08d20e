/* The srun that starts a spawned step, in the allocation of its parent. */
#ifndef DCONN_SLURM_SPAWN_STEP_H
#define DCONN_SLURM_SPAWN_STEP_H

#include "head/core/launch.h"

/* What a spawned step inherits from the first srun. */
struct spawn_step {
	uint32_t job;
	bool overcommits, labels, goes_on;
};

/* As a head_host's plan_step. Asks slurmctld. */
enum spawn_fault spawn_step_plan(const struct spawn_step *step, const struct step_request *request,
				 struct command *command, struct dconn_error *error);

#endif
