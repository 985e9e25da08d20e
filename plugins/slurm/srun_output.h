/*
 * Works around srun, in every release: if a task has died of SIGTERM or SIGKILL, srun closes its
 * connections to the nodes as soon as the last task has ended, and drops the output that it has yet
 * to read. So we hold back the news of that last task until the output is in. endings.bats shows
 * it.
 */
#ifndef DCONN_SLURM_SRUN_OUTPUT_H
#define DCONN_SLURM_SRUN_OUTPUT_H

#include "compat.h"

/* From the prelaunch hook, for each component. `first` forgets those of an earlier step. */
void srun_output_protect(const slurm_client_info *step, bool first);

#endif
