#include "spawn_options.h"

#include <dlfcn.h>

#include "compat.h"

static int runs_in(void *item, void *component)
{
	bitstr_t *components = ((const slurm_opt_t *)item)->srun_opt->het_grp_bits;
	const uint32_t wanted = *(const uint32_t *)component;

	return components && wanted < bit_size(components) && bit_test(components, wanted);
}

/* srun exports its options, and for a heterogeneous step a list of them. NULL outside srun. */
static const slurm_opt_t *options_of(uint32_t component)
{
	const slurm_list *parts = dlsym(RTLD_DEFAULT, "opt_list");
	const slurm_opt_t *found;

	if (!dlsym(RTLD_DEFAULT, "sropt"))
		return NULL;
	if (!parts || !*parts)
		return dlsym(RTLD_DEFAULT, "opt");
	found = list_find_first(*parts, runs_in, &component);
	return found ? found : list_peek(*parts);
}

uint32_t spawn_cpus_per_task(uint32_t component)
{
	const slurm_opt_t *options = options_of(component);

	return options && options->cpus_set ? (uint32_t)options->cpus_per_task : 1;
}

/* A list that srun took from a variable is inherited, and so stays off the command line. */
static void add_export(const char *list, struct command *command)
{
	const char *inherited = getenv("SRUN_EXPORT_ENV");

	if (!inherited)
		inherited = getenv("SLURM_EXPORT_ENV");
	if (list && (!inherited || strcmp(list, inherited) != 0))
		command_add(command, "--export=%s", list);
}

/* A number picks one task of the root's step, which says nothing of another step's. */
static void add_file(const char *option, const char *pattern, struct command *command)
{
	if (pattern && pattern[strspn(pattern, "0123456789")])
		command_add(command, "--%s=%s", option, pattern);
}

void spawn_options_add(uint32_t component, struct command *command)
{
	const slurm_opt_t *options = options_of(component);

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
