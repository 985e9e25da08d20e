/*
 * Fault: if a task has died of SIGTERM or SIGKILL, srun closes its connections to the nodes as soon
 * as the last task has ended, and drops the output that it has yet to read.
 * Releases: 22.05 to 26.05.
 * Test: endings.bats, "what a rank wrote before the step was ended all arrives".
 *
 * The plugin wraps srun's callback for task exits, and delays the last until the output is read.
 */
#ifndef DCONN_SLURM_COMPAT_SRUN_OUTPUT_H
#define DCONN_SLURM_COMPAT_SRUN_OUTPUT_H

#include "releases.h"

/* From the prelaunch hook, for each component. `first` forgets those of an earlier step. */
void srun_output_protect(const slurm_client_info *step, bool first);

#endif
