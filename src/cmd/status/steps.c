#include "cmd/status/steps.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cmd/run/run.h"
#include "util/must.h"
#include "util/text.h"

void steps_add(struct steps *steps, struct step step)
{
	for (size_t i = 0; i < steps->count; i++) {
		struct step *same = &steps->all[i];
		char *earlier = same->nodes;

		if (strcmp(same->name, step.name) != 0)
			continue;
		if (earlier && step.nodes) {
			same->nodes = must(text_create("%s,%s", earlier, step.nodes));
			free(earlier);
		}
		free(step.nodes);
		free(step.socket);
		return;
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
		steps_add(steps, step);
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

void steps_free(struct steps *steps)
{
	for (size_t i = 0; i < steps->count; i++) {
		free(steps->all[i].nodes);
		free(steps->all[i].socket);
	}
	free(steps->all);
}
