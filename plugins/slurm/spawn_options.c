#include "spawn_options.h"

#include "compat/srun_options.h"

uint32_t spawn_cpus_per_task(uint32_t component)
{
	const slurm_opt_t *options = srun_options_of(component);

	return options && options->cpus_set ? (uint32_t)options->cpus_per_task : 1;
}

/* If the list came from a variable, the child srun inherits that, and needs no option. */
static void add_export(const char *list, struct command *command)
{
	const char *inherited = getenv("SRUN_EXPORT_ENV");

	if (!inherited)
		inherited = getenv("SLURM_EXPORT_ENV");
	if (list && (!inherited || strcmp(list, inherited) != 0))
		command_add(command, "--export=%s", list);
}

/* A pattern that is a number selects one task of the parent step, so it is not passed on. */
static void add_file(const char *option, const char *pattern, struct command *command)
{
	if (pattern && pattern[strspn(pattern, "0123456789")])
		command_add(command, "--%s=%s", option, pattern);
}

void spawn_options_add(uint32_t component, struct command *command)
{
	const slurm_opt_t *options = srun_options_of(component);

	if (!options)
		return;
	if (options->cpus_set)
		command_add(command, "--cpus-per-task=%d", options->cpus_per_task);
	add_export(options->export_env, command);
	if (options->chdir)
		command_add(command, "--chdir=%s", options->chdir);
	add_file("output", options->ofname, command);
	add_file("error", options->efname, command);
	command_add(command, "--open-mode=append"); /* the parents write to the same files */
	if (options->srun_opt->unbuffered)
		command_add(command, "--unbuffered");
}
