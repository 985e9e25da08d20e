#include "universe.h"

#include <stdlib.h>

#include "compat/srun_options.h"
#include "slots.h"
#include "util/text.h"

static struct {
	uint32_t size;    /* 0 while it is unknown */
	bool counts_cpus; /* srun has joined a job whose variables it lacks, as with --jobid */
} universe;

static uint32_t number_in(const char *variable)
{
	const char *text = getenv(variable);
	uint32_t number;

	return text && text_to_number(text, 1, UINT32_MAX, &number) ? number : 0;
}

static void export_size(void)
{
	char text[sizeof("4294967295")];

	text_format(text, sizeof(text), "%u", universe.size);
	setenv(UNIVERSE_VARIABLE, text, true);
}

void universe_init(bool spawned)
{
	const uint32_t surrounding_job = number_in("SLURM_JOB_ID");
	const uint32_t named_job = srun_option_number("jobid");

	if (spawned) {
		universe.size = number_in(UNIVERSE_VARIABLE);
	} else if (!surrounding_job) {
		universe.counts_cpus = named_job != 0;
	} else if (!named_job || named_job == surrounding_job) {
		universe.size = slots_in_variable("SLURM_TASKS_PER_NODE", 1);
		universe.counts_cpus = !universe.size;
	}
	export_size(); /* now, so that the environment need not grow once srun's threads read it */
}

/*
 * An srun that makes its own allocation has one slot for each rank. Spawned ranks inherit
 * --cpus-per-task, so the size is limited to the number of such ranks that the allocation holds.
 */
uint32_t universe_settle(uint32_t rank_count)
{
	const uint32_t cpus_per_task = srun_option_number("cpus-per-task");
	const uint32_t fitting =
		slots_in_variable("SLURM_JOB_CPUS_PER_NODE", cpus_per_task ? cpus_per_task : 1);

	if (universe.counts_cpus || (cpus_per_task > 1 && fitting && fitting < universe.size))
		universe.size = fitting;
	if (universe.size < rank_count)
		universe.size = rank_count;
	export_size();
	return universe.size;
}
