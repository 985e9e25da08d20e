#include "cmd/status/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/must.h"
#include "util/text.h"

/* Returns an errno. */
static int start(const char *const *words, int output_fd, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
	error = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* False if the time has run out before the end. */
static bool read_until(int fd, uint64_t deadline_ms, struct writer *output)
{
	uint8_t chunk[4096];
	ssize_t size = 1;

	while (size > 0 && clock_ms() < deadline_ms &&
	       poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, (int)clock_ms_until(deadline_ms)) == 1) {
		size = read(fd, chunk, sizeof(chunk));
		write_raw(output, chunk, size > 0 ? (size_t)size : 0);
	}
	return size <= 0;
}

/* Slurm's commands give the cause last, after the errors that led to it. */
static const char *last_line(char *text)
{
	const char *lines = text_trim(text), *newline = strrchr(lines, '\n');

	return newline ? newline + 1 : lines;
}

static char *finish(const char *name, pid_t child, int fd, uint64_t deadline_ms,
		    struct dconn_error *error)
{
	struct writer output = { 0 };
	const bool has_ended = read_until(fd, deadline_ms, &output);
	int status = -1;
	char *text;

	if (!has_ended)
		kill(child, SIGKILL);
	waitpid(child, &status, 0);
	write_u8(&output, '\0');
	text = must(strdup((const char *)must_write(&output).data));
	writer_free(&output);
	if (status == 0)
		return text;
	if (has_ended)
		error_set(error, "%s has failed (%s)", name, last_line(text));
	else
		error_set(error, "%s gives no answer. Is slurmctld down?", name);
	free(text);
	return NULL;
}

char *command_output(const char *const *words, uint64_t deadline_ms, struct dconn_error *error)
{
	char *output = NULL;
	int ends[2], failure;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) != 0) {
		error_set(error, "cannot run %s (%s)", words[0], strerror(errno));
		return NULL;
	}
	failure = start(words, ends[1], &child);
	close(ends[1]);
	if (failure)
		error_set(error, "cannot run %s (%s)", words[0], strerror(failure));
	else
		output = finish(words[0], child, ends[0], deadline_ms, error);
	close(ends[0]);
	errno = failure;
	return output;
}
