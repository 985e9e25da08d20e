/*
 * Fault: slurmstepd records a task's exit with no lock, and its `exited` flag does not say that the
 * status is there. By release, the flag is set before the status, after it, or only when the task's
 * children have ended too. So only the status is read, which is -1 until it is recorded.
 * Releases: 22.05 to 26.05. Test: tests/step/test_slurm_task.c.
 */
#ifndef DCONN_SLURM_COMPAT_TASK_STATUS_H
#define DCONN_SLURM_COMPAT_TASK_STATUS_H

#include "releases.h"

/* Any thread. False if slurmstepd has yet to record the status. */
static inline bool slurm_task_status(const stepd_step_task_info_t *task, int *status)
{
	*status = __atomic_load_n(&task->estatus, __ATOMIC_ACQUIRE);
	return *status != -1;
}

#endif
