#include "srun_options.h"

#include <dlfcn.h>

#include "util/text.h"

/* For xfree(); NULL if it was not given. */
static char *value_of(const char *name)
{
	slurm_opt_t *options = dlsym(RTLD_DEFAULT, "sropt") ? dlsym(RTLD_DEFAULT, "opt") : NULL;

	return options && slurm_option_isset(options, name) ? slurm_option_get(options, name)
							    : NULL;
}

bool srun_option_is(const char *name, const char *wanted)
{
	char *value = value_of(name);
	const bool matches = value && strcmp(value, wanted) == 0;

	xfree(value);
	return matches;
}

uint32_t srun_option_number(const char *name)
{
	char *value = value_of(name);
	uint32_t number = 0;
	const bool valid = value && text_to_number(value, 1, UINT32_MAX, &number);

	xfree(value);
	return valid ? number : 0;
}

static int runs_in(void *item, void *component)
{
	bitstr_t *components = ((const slurm_opt_t *)item)->srun_opt->het_grp_bits;
	const uint32_t wanted = *(const uint32_t *)component;

	return components && wanted < bit_size(components) && bit_test(components, wanted);
}

const slurm_opt_t *srun_options_of(uint32_t component)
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
