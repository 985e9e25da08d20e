#include "spawn_step.h"

#include "compat.h"
#include "util/text.h"

static bool has_prefix(const char *variable, const char *prefix)
{
	return strncmp(variable, prefix, strlen(prefix)) == 0;
}

/* srun reads most of Slurm's variables as options, and ours are those of the parent's step. */
static bool inherits(const char *variable)
{
	static const char *const harmless[] = {
		"SLURM_ARRAY_",         "SLURM_CLUSTER_NAME=", "SLURM_CONF",
		"SLURM_JOB_ACCOUNT=",   "SLURM_JWT=",          "SLURM_JOB_QOS=",
		"SLURM_JOB_PARTITION=", "SLURM_PMIX_",         "SLURM_SUBMIT_",
	};

	for (size_t i = 0; i < COUNT_OF(harmless); i++)
		if (has_prefix(variable, harmless[i]))
			return true;
	return !has_prefix(variable, "SLURM_") && !has_prefix(variable, "SRUN_");
}

/* 0 if slurmctld does not say. srun then finds out for itself. */
static uint32_t count_cpus(uint32_t job)
{
	job_info_msg_t *jobs = NULL;
	uint32_t count = 0;

	if (slurm_load_job(&jobs, job, SHOW_ALL) != SLURM_SUCCESS)
		return 0;
	for (uint32_t i = 0; i < jobs->record_count; i++)
		if (jobs->job_array[i].job_id == job)
			count = jobs->job_array[i].num_cpus;
	slurm_free_job_info_msg(jobs);
	return count;
}

bool spawn_step_plan(const struct spawn_step *step, struct command *command,
		     struct dconn_error *error)
{
	const uint32_t cpus = step->overcommits ? 0 : count_cpus(step->job);

	if (cpus && step->rank_count > cpus)
		return error_set(error, "%u ranks are more than the %u CPUs of job %u hold",
				 step->rank_count, cpus, step->job);
	command->inherits = inherits;
	command_use_own_program(command, "srun");
	command_add(command, "--mpi=pmix_dconn");
	command_add(command, "--jobid=%u", step->job);
	command_add(command, "--overlap");
	command_add(command, "--ntasks=%u", step->rank_count);
	command_add(command, "--job-name=%s", step->name);
	command_add(command, "--input=none");
	command_add(command, "--quiet");
	if (step->overcommits)
		command_add(command, "--overcommit");
	if (step->labels)
		command_add(command, "--label");
	if (step->goes_on)
		command_add(command, "--no-kill");
	return true;
}
