#include "warden/environment.h"

#include <stdlib.h>
#include <unistd.h>

static bool has_prefix(const char *variable, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (strncmp(variable, *prefixes, strlen(*prefixes)) == 0)
			return true;
	return false;
}

static size_t count_variables(char *const *environment)
{
	size_t count = 0;

	while (environment && environment[count])
		count++;
	return count;
}

static char **copy_matching(char **to, char *const *from, const char *const *prefixes)
{
	for (; from && *from; from++)
		if (has_prefix(*from, prefixes))
			*to++ = *from;
	return to;
}

/*
 * The job's settings, but the launcher's library path: what is preloaded or first in line for the
 * ranks, such as a libpmix of their own, must not get into the agent.
 */
char **environment_for_agent(char *const *job)
{
	static const char *const from_job[] = { "DCONN_",
						"SLURM_PMIX_",
						"UCX_",
						"FI_",
						"IBV_",
						"RDMAV_",
						"MLX5_",
						"CXI_",
						"SLINGSHOT_",
						"PSM2_",
						"PSM3_",
						"PMIX_MCA_",
						"HWLOC_",
						"ASAN_OPTIONS=",
						"LSAN_OPTIONS=",
						"UBSAN_OPTIONS=",
						"OMPI_MCA_orte_precondition_transports=",
						NULL };
	static const char *const from_launcher[] = { "LD_LIBRARY_PATH=", NULL };
	char **result =
		calloc(count_variables(job) + count_variables(environ) + 1, sizeof(*result));

	if (result)
		copy_matching(copy_matching(result, job, from_job), environ, from_launcher);
	return result;
}

bool environment_apply(struct bytes answer, char ***environment, set_variable_fn *set_variable)
{
	struct reader reader = reader_of(answer);

	while (reader.rest.size && !reader.failed) {
		bool overwrite = read_u8(&reader);
		const char *name = read_text(&reader);
		const char *value = read_text(&reader);

		if (!reader.failed)
			set_variable(environment, name, value, overwrite);
	}
	return reader_done(&reader);
}
