#include "cmd/status/steps.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/run/run.h"
#include "cmd/status/command.h"
#include "util/must.h"
#include "util/text.h"

/* Takes the step's texts. A heterogeneous step is listed once for each component. */
static void add(struct steps *steps, struct step step)
{
	for (size_t i = 0; i < steps->count; i++) {
		if (strcmp(steps->all[i].name, step.name) == 0) {
			free(step.nodes);
			free(step.socket);
			return;
		}
	}
	steps->all = must(reallocarray(steps->all, steps->count + 1, sizeof(step)));
	steps->all[steps->count++] = step;
}

/* The path is TMPDIR/dconn.PID.XXXXXX/socket0. */
static void add_run(struct steps *steps, const char *path, const char *wanted, bool of_any_user)
{
	const char *file = strrchr(path, '/'), *dir = memrchr(path, '/', (size_t)(file - path));
	struct step step = { .name = "" };
	struct stat info;
	char *dir_path;

	if (!dir || strcmp(file + 1, RUN_SOCKET_PREFIX "0") != 0 ||
	    sscanf(dir, "/dconn.%10[0-9].", step.name) != 1)
		return;
	dir_path = must(strndup(path, (size_t)(file - path)));
	if ((!wanted || strcmp(wanted, step.name) == 0) && lstat(dir_path, &info) == 0 &&
	    (of_any_user || info.st_uid == geteuid())) {
		step.owner = info.st_uid;
		step.socket = must(strdup(path));
		add(steps, step);
	}
	free(dir_path);
}

/* The kernel lists the sockets that are open, so this finds a run whatever its TMPDIR is. */
void steps_add_runs(struct steps *steps, const char *wanted, bool of_any_user)
{
	FILE *sockets = fopen("/proc/net/unix", "re");
	char line[512];

	while (sockets && fgets(line, sizeof(line), sockets)) {
		const char *path = strstr(text_trim(line), " /");

		if (path)
			add_run(steps, path + 1, wanted, of_any_user);
	}
	if (sockets)
		fclose(sockets);
}

static bool names(const char *wanted, const char *step)
{
	const size_t length = strlen(wanted);

	return strncmp(step, wanted, length) == 0 && (!step[length] || strchr("._+", step[length]));
}

/* `shown` is as squeue has it, which for a job array or a heterogeneous job is not our name. */
static void add_slurms(struct steps *steps, char *line, const char *wanted)
{
	const char *shown = strsep(&line, "|"), *job = strsep(&line, "|");
	const char *owner = strsep(&line, "|"), *number = strchr(shown, '.');
	const int digits = number ? (int)strspn(++number, "0123456789") : 0;
	struct step step = { .name = "" };

	if (!line || !digits || !text_to_number(owner, 0, UINT32_MAX, &step.owner))
		return; /* such as the batch step */
	text_format(step.name, sizeof(step.name), "%s.%.*s", job, digits, number);
	if (wanted && !names(wanted, step.name) && !names(wanted, shown))
		return;
	step.nodes = must(strdup(line));
	add(steps, step);
}

bool steps_add_slurms(struct steps *steps, const char *wanted, uint64_t deadline_ms,
		      struct dconn_error *error)
{
	char filter[64], *output;
	const char *const words[] = { "squeue",
				      "--steps",
				      "--all",
				      "--noheader",
				      "--Format=StepId:|,JobId:|,UserId:|,Nodes:0",
				      filter,
				      NULL };

	if (wanted)
		text_format(filter, sizeof(filter), "--jobs=%.*s", (int)strcspn(wanted, "._+"),
			    wanted);
	else
		text_format(filter, sizeof(filter), "--user=%u", geteuid());
	output = command_output(words, deadline_ms, error);
	if (!output)
		return errno == ENOENT || strstr(error->text, "Invalid job id");
	for (char *rest = output; rest;)
		add_slurms(steps, strsep(&rest, "\n"), wanted);
	free(output);
	return true;
}

void steps_free(struct steps *steps)
{
	for (size_t i = 0; i < steps->count; i++) {
		free(steps->all[i].nodes);
		free(steps->all[i].socket);
	}
	free(steps->all);
}
