/*
 * dconn-stacks short|full TASK:CLIENT...
 *
 * An agent runs this to read its ranks' call stacks. TASK is the process id of a rank's task, and
 * CLIENT that of the process which has connected, or 0. For each rank in turn it writes whether it
 * has a stack (1), and a text: that of a STATUS_STACK, or else why not.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cmd/stacks/frames.h"
#include "util/io.h"
#include "util/must.h"
#include "util/process.h"
#include "util/text.h"

#define MOST_DEPTH 16 /* of scripts that run scripts */

/* The first line of a file in /proc/PID that has `wanted`, or NULL. The caller frees it. */
static char *find_line(pid_t pid, const char *file, const char *wanted)
{
	char *path = must(text_create("/proc/%d/%s", pid, file)), *line = NULL;
	FILE *stream = fopen(path, "re");
	bool is_found = false;
	size_t size = 0;

	while (stream && !is_found && getline(&line, &size, stream) > 0)
		is_found = strstr(line, wanted) != NULL;
	if (stream)
		fclose(stream);
	free(path);
	if (is_found)
		return line;
	free(line);
	return NULL;
}

static bool has_library(pid_t pid, const char *name)
{
	char *line = find_line(pid, "maps", name);
	const bool has = line != NULL;

	free(line);
	return has;
}

/* 0 if it has none. */
static pid_t youngest_child(pid_t pid)
{
	char file[64], *children;
	const char *space;
	uint32_t child = 0;

	text_format(file, sizeof(file), "task/%d/children", pid);
	children = find_line(pid, file, " ");
	if (children) {
		const char *list = text_trim(children);

		space = strrchr(list, ' ');
		text_to_number(space ? space : list, 1, INT32_MAX, &child);
	}
	free(children);
	return (pid_t)child;
}

/* With no client, the task may be a script. What it runs is the rank, or keeps that from starting.
 */
static pid_t process_of(const char *argument)
{
	char *rest;
	pid_t pid = (pid_t)strtol(argument, &rest, 10), child;
	const pid_t client = *rest == ':' ? (pid_t)strtol(rest + 1, NULL, 10) : 0;

	if (process_state(client))
		return client;
	for (int depth = 0; depth < MOST_DEPTH && (child = youngest_child(pid)); depth++) {
		if (has_library(pid, "/libmpi") || has_library(pid, "/libpmi") ||
		    process_state(child) == 'Z')
			break;
		pid = child;
	}
	return pid;
}

int main(int argc, char **argv)
{
	if (argc < 2 || (strcmp(argv[1], "short") != 0 && strcmp(argv[1], "full") != 0)) {
		say("dconn-stacks is started by dconn status --stacks, not by hand");
		return EXIT_FAILURE;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	closefrom(STDERR_FILENO + 1); /* the monitor and the ranks watch the agent's descriptors */
	for (int i = 2; i < argc; i++) {
		struct dconn_error why_not;
		char *stack =
			frames_read(process_of(argv[i]), strcmp(argv[1], "full") == 0, &why_not);
		struct writer record = { 0 };

		write_u8(&record, stack != NULL);
		write_text(&record, stack ? stack : why_not.text);
		write_all(STDOUT_FILENO, must_write(&record));
		writer_free(&record);
		free(stack);
	}
	return EXIT_SUCCESS;
}
