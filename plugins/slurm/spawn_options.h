/* The options that a spawned step takes over from the root's srun. In that srun, on any thread. */
#ifndef DCONN_SLURM_SPAWN_OPTIONS_H
#define DCONN_SLURM_SPAWN_OPTIONS_H

#include "head/spawn/launch.h"

/* Of a heterogeneous step, these two follow the part that runs in `component`, or else the first.
 */
uint32_t spawn_cpus_per_task(uint32_t component);
/* Adds those for the tasks' CPUs, environment, directory and output. */
void spawn_options_add(uint32_t component, struct command *command);

#endif
