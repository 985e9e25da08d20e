#include "agent/local/ulfm.h"

#include <limits.h>
#include <stdlib.h>

#include "util/text.h"

#define PREFIX "OMPI_MCA_"
#define PARAMETER "mpi_ft_enable"
/* Open MPI's own file of parameters for ULFM, which a user may name in place of the parameter. */
#define TUNING_FILE "ft-mpi"
#define BLANKS " \t"

enum answer {
	ANSWER_NONE,
	ANSWER_OFF,
	ANSWER_ON,
};

static bool is_true(const char *value)
{
	static const char *const words[] = { "true", "t", "yes", "y", "enabled" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strcmp(value, words[i]) == 0)
			return true;
	return strtol(value, NULL, 10) != 0;
}

static enum answer read_parameter(const char *name, char *value)
{
	if (value && strcmp(name, PARAMETER) == 0)
		return is_true(text_trim(value)) ? ANSWER_ON : ANSWER_OFF;
	return value && text_begins_with(name, "mca_base_") && strstr(value, TUNING_FILE)
		       ? ANSWER_ON
		       : ANSWER_NONE;
}

/* `entry` is NAME=VALUE, and is spoilt. */
static enum answer read_entry(char *entry)
{
	const char *name = text_trim(strsep(&entry, "="));

	return read_parameter(name, entry);
}

/* A line of a file is an entry, or "--mca NAME VALUE" with one dash or two. It is spoilt. */
static enum answer read_line(char *line)
{
	char *rest = text_trim(line);
	const char *name;

	if (!text_begins_with(rest, "--mca") && !text_begins_with(rest, "-mca"))
		return read_entry(rest);
	rest = text_trim(rest + strcspn(rest, BLANKS));
	name = strsep(&rest, BLANKS);
	return read_parameter(name, rest);
}

/* Of the first variable that has an answer. `home` gets the value of HOME, if that comes before. */
static enum answer search_environment(FILE *environment, char home[PATH_MAX])
{
	enum answer answer = ANSWER_NONE;
	char *entry = NULL;
	size_t size = 0;

	while (answer == ANSWER_NONE && getdelim(&entry, &size, '\0', environment) > 0) {
		if (text_begins_with(entry, "HOME="))
			text_format(home, PATH_MAX, "%s", entry + strlen("HOME="));
		else if (text_begins_with(entry, PREFIX))
			answer = read_entry(entry + strlen(PREFIX));
	}
	free(entry);
	return answer;
}

/* Of the last line that has an answer, as in Open MPI. */
static enum answer search_users_file(const char *home)
{
	enum answer answer = ANSWER_NONE;
	char path[PATH_MAX], *line = NULL;
	size_t size = 0;
	FILE *file;

	text_format(path, sizeof(path), "%s/.openmpi/mca-params.conf", home);
	file = fopen(path, "re");
	while (file && getline(&line, &size, file) > 0) {
		const enum answer later = read_line(line);

		if (later != ANSWER_NONE)
			answer = later;
	}
	if (file)
		fclose(file);
	free(line);
	return answer;
}

bool ulfm_is_on_for_job(void)
{
	const char *value = getenv(PREFIX PARAMETER);

	return value && is_true(value);
}

bool ulfm_may_be_on(uint32_t pid)
{
	char path[sizeof("/proc/4294967295/environ")], home[PATH_MAX] = "";
	enum answer answer;
	FILE *environment;

	text_format(path, sizeof(path), "/proc/%u/environ", pid);
	environment = fopen(path, "re");
	if (!environment)
		return true;
	answer = search_environment(environment, home);
	fclose(environment);
	return (answer == ANSWER_NONE ? search_users_file(home) : answer) == ANSWER_ON;
}
