/* The options that a spawned step inherits from the first srun. In that srun, on any thread. */
#ifndef DCONN_SLURM_SPAWN_OPTIONS_H
#define DCONN_SLURM_SPAWN_OPTIONS_H

#include "head/core/launch.h"

/* In a heterogeneous step, both use the options of `component`, or else those of the first. */
uint32_t spawn_cpus_per_task(uint32_t component);
/* Adds the options for the tasks' CPUs, environment, directory and output. */
void spawn_options_add(uint32_t component, struct command *command);

#endif
