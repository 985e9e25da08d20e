/* The universe size, in srun: the task slots of the step's allocation. It asks no daemon. */
#ifndef DCONN_SLURM_UNIVERSE_H
#define DCONN_SLURM_UNIVERSE_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Brings the size to slurmstepd, which takes it out of the tasks' environment. The srun of a
 * spawned step inherits it, as it does every variable with this prefix.
 */
#define UNIVERSE_VARIABLE "SLURM_PMIX_DCONN_UNIVERSE"

/* Before srun replaces the allocation's variables with those of its step. */
void universe_init(bool spawned);
/* Once srun has its step, of `rank_count` ranks. Returns the size, and sets the variable. */
uint32_t universe_settle(uint32_t rank_count);

#endif
