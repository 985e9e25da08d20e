#include "head/core/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "job/release.h"
#include "util/must.h"
#include "util/text.h"

#define STEP_VARIABLE "DCONN_FAMILY_STEP"
#define PROTOCOL_VARIABLE "DCONN_FAMILY_PROTOCOL"
#define LINK_FD 3

void command_add(struct command *command, const char *format, ...)
{
	char **word = &command->words[command->word_count++];
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(word, format, arguments) < 0)
		must(NULL);
	va_end(arguments);
}

void command_free(struct command *command)
{
	while (command->word_count)
		free(command->words[--command->word_count]);
}

void command_use_own_program(struct command *command, const char *name)
{
	if (strcmp(program_invocation_short_name, name) != 0 ||
	    !realpath("/proc/self/exe", command->program))
		text_format(command->program, sizeof(command->program), "%s", name);
	command_add(command, "%s", name);
}

static char **environment_for(const struct command *command, char *own)
{
	static char protocol[] = PROTOCOL_VARIABLE "=" PROTOCOL_NUMBER;
	size_t count = 0;
	char **list;

	while (environ[count])
		count++;
	list = must(calloc(count + 3, sizeof(*list)));
	list[0] = own;
	list[1] = protocol;
	for (size_t from = 0, to = 2; from < count; from++)
		if (!command->inherits || command->inherits(environ[from]))
			list[to++] = environ[from];
	return list;
}

/* Returns an errno. */
static int start(const char *program, char *const *argv, char *const *env, int link_fd, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int error = ENOMEM;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	if (posix_spawn_file_actions_adddup2(&actions, link_fd, LINK_FD) == 0 &&
	    posix_spawn_file_actions_addclosefrom_np(&actions, LINK_FD + 1) == 0 &&
	    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0)
		error = posix_spawnp(pid, program, &actions, &attributes, argv, env);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

pid_t launch_step(struct command *command, uint32_t step, int *link_fd, struct dconn_error *error)
{
	static char helper[] = DCONN_SPAWNED_PATH;
	char own[sizeof(STEP_VARIABLE "=4294967295")];
	char *argv[COUNT_OF(command->words) + 2] = { 0 }, **env;
	int pair[2], failure;
	pid_t pid = -1;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) != 0) {
		error_set(error, "the launcher cannot make a socket (%s)", strerror(errno));
		return -1;
	}
	for (unsigned i = 0; i < command->word_count; i++)
		argv[i] = command->words[i];
	argv[command->word_count] = helper;
	text_format(own, sizeof(own), STEP_VARIABLE "=%u", step);
	env = environment_for(command, own);
	failure = start(command->program, argv, env, pair[1], &pid);
	free(env);
	close(pair[1]);
	if (failure) {
		close(pair[0]);
		error_set(error, "%.300s cannot be run (%s)", command->program, strerror(failure));
		return -1;
	}
	*link_fd = pair[0];
	return pid;
}

struct lineage lineage_take(void)
{
	const char *text = getenv(STEP_VARIABLE), *protocol = getenv(PROTOCOL_VARIABLE);
	struct lineage lineage = { .link_fd = LINK_FD };

	if (!text || !text_to_number(text, 1, INT32_MAX, &lineage.step) ||
	    fcntl(LINK_FD, F_SETFD, FD_CLOEXEC) != 0)
		return (struct lineage){ 0 };
	lineage.is_foreign = !protocol || strcmp(protocol, PROTOCOL_NUMBER) != 0;
	unsetenv(STEP_VARIABLE);
	unsetenv(PROTOCOL_VARIABLE);
	return lineage;
}
