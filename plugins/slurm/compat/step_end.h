/*
 * Fault: slurmstepd kills the step's remaining processes as soon as its last task has ended, and
 * calls no MPI hook in between. If the agent is still exiting when proctrack/cgroup looks,
 * slurmstepd sleeps for 1 s. Registered files then go only after srun has returned.
 * Releases: 22.05 and 24.11 at least. Test: tests/guest/step-ends, which measures both effects.
 *
 * slurmstepd takes the lock on the step's state just before that kill, so the monitor holds the
 * lock while the agent exits. It can lose the race for the lock. The only other ways to wait there
 * are a SPANK plugin, a task plugin or a task epilog, which the site would have to configure.
 *
 * Slurm 22.05.8 in the QEMU guest, half of the steps with one CPU and half with two:
 *
 *                      steps that lost 1 s
 *   without the lock   57 of 80
 *   with it            2 of 80
 */
#ifndef DCONN_SLURM_COMPAT_STEP_END_H
#define DCONN_SLURM_COMPAT_STEP_END_H

#include <pthread.h>

#include "releases.h"

/* Takes the lock, or releases it, on one thread. Hold it briefly: signals to the step wait for it.
 */
static inline void step_end_hold(const stepd_step_rec_t *step, bool held)
{
	pthread_mutex_t *lock = (pthread_mutex_t *)&step->state_mutex;

	if (held)
		pthread_mutex_lock(lock);
	else
		pthread_mutex_unlock(lock);
}

#endif
