#include "monitor/environment.h"

#include <stdlib.h>
#include <unistd.h>

#include "job/inherited.h"
#include "util/text.h"

static bool has_any_prefix(const char *variable, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (text_begins_with(variable, *prefixes))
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

static char **copy_matching(char **to, char *const *environment, const char *const *prefixes)
{
	for (char *const *from = environment; from && *from; from++)
		if (has_any_prefix(*from, prefixes) &&
		    !describes_outer_job(*from, (const char *const *)environment))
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
						"OMPI_MCA_mpi_ft_enable=",
						"I_MPI_ROOT=",
						"PATH=", /* on which a spawned program is sought */
						NULL };
	static const char *const from_launcher[] = { "LD_LIBRARY_PATH=", NULL };
	char **result =
		calloc(count_variables(job) + count_variables(environ) + 1, sizeof(*result));

	if (result)
		copy_matching(copy_matching(result, job, from_job), environ, from_launcher);
	return result;
}

/*
 * In place, as unsetenv() does it, so the list may be libc's or Slurm's. Slurm finds the end of its
 * own from behind, so all that is freed up becomes NULL. The strings go with the exec.
 */
static void remove_variable(char **environment, const char *name, size_t length)
{
	char **kept = environment, **next = environment;

	for (; next && *next; next++)
		if (strncmp(*next, name, length) != 0 || (*next)[length] != '=')
			*kept++ = *next;
	while (kept != next)
		*kept++ = NULL;
}

/* It looks at a copy, since a variable that is removed may be the evidence against another. */
static bool remove_outer_job(char **environment)
{
	const size_t count = count_variables(environment);
	const char **before = calloc(count + 1, sizeof(*before));

	if (!before)
		return false;
	for (size_t i = 0; i < count; i++)
		before[i] = environment[i];
	for (size_t i = 0; i < count; i++)
		if (describes_outer_job(before[i], before))
			remove_variable(environment, before[i], strcspn(before[i], "="));
	free(before);
	return true;
}

static bool set_default(char ***environment, const char *name, const char *value,
			set_variable_fn *set_variable)
{
	char *record;

	if (variable_find((const char *const *)*environment, name))
		return true;
	record = text_create(DEFAULT_PREFIX "%s", name);
	if (!record)
		return false;
	set_variable(environment, name, value, false);
	set_variable(environment, record, value, true);
	free(record);
	return true;
}

bool environment_apply(struct bytes answer, char ***environment, set_variable_fn *set_variable)
{
	struct reader reader = reader_of(answer);

	if (!remove_outer_job(*environment))
		return false;
	while (reader.rest.size && !reader.failed) {
		const enum variable_action action = read_u8(&reader);
		const char *name = read_text(&reader);
		const char *value = read_text(&reader);

		if (reader.failed)
			break;
		if (action == VARIABLE_SET)
			set_variable(environment, name, value, true);
		else if (action == VARIABLE_UNSET)
			remove_variable(*environment, name, strlen(name));
		else if (!set_default(environment, name, value, set_variable))
			return false;
	}
	return reader_done(&reader);
}
