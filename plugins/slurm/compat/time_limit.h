/*
 * Fault: Slurm does not tell an MPI plugin why it signals a step, so a time limit looks like
 * scancel. Releases: 22.05 and 24.11 at least.
 *
 * The plugin asks slurmctld for the job's state, and keeps the step's time itself.
 */
#ifndef DCONN_SLURM_COMPAT_TIME_LIMIT_H
#define DCONN_SLURM_COMPAT_TIME_LIMIT_H

#include <stdbool.h>
#include <stdint.h>

/* The step's own limit, from srun's --time. 0 if it has none. */
uint64_t time_limit_of_step_ms(void);
/* By the job's limit, or by the step's, which is given. It asks slurmctld, so it blocks. */
bool time_limit_is_reached(uint32_t job, uint64_t limit_ms, uint64_t elapsed_ms);

#endif
