#include "time_limit.h"

#include <sys/param.h>

#include "config/limits.h"
#include "srun_options.h"

uint64_t time_limit_of_step_ms(void)
{
	const slurm_opt_t *options = srun_options_of(0);
	const uint32_t minutes = options ? (uint32_t)options->time_limit : NO_VAL;

	return minutes == NO_VAL || minutes == INFINITE ? 0 : minutes * UINT64_C(60000);
}

/* Of a job that is running, suspend_time is when it was last resumed. */
static uint64_t suspended_ms(const slurm_job_info_t *job)
{
	const time_t seconds = job->suspend_time - job->start_time - job->pre_sus_time;

	return (uint64_t)MAX(seconds, 0) * 1000;
}

/* slurmctld may have forgotten the step by now, so the step's own limit goes by our clock. */
bool time_limit_is_reached(uint32_t job, uint64_t limit_ms, uint64_t elapsed_ms)
{
	bool is_reached = false;
	job_info_msg_t *jobs;

	if (slurm_load_job(&jobs, job, SHOW_ALL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const slurm_job_info_t *info = &jobs->job_array[i];

		if (info->job_id == job)
			is_reached = (info->job_state & JOB_STATE_BASE) == JOB_TIMEOUT ||
				     (limit_ms && elapsed_ms + LIMIT_STEP_CLOCK_MS >=
							  limit_ms + suspended_ms(info));
	}
	slurm_free_job_info_msg(jobs);
	return is_reached;
}
