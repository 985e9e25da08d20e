#include "util/process.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "util/text.h"

bool child_peek_status(pid_t pid, int *status)
{
	siginfo_t child = { 0 };

	if (waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || !child.si_pid)
		return false;
	*status = child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0)
					      : W_EXITCODE(0, child.si_status);
	return true;
}

/* The letter follows the program's name, which is in brackets and may hold any character. */
char process_state(pid_t pid)
{
	char path[sizeof("/proc/2147483647/stat")], line[64] = "";
	const char *name_end;
	FILE *stream;

	text_format(path, sizeof(path), "/proc/%d/stat", pid);
	stream = fopen(path, "re");
	if (!stream)
		return '\0';
	name_end = fread(line, 1, sizeof(line) - 1, stream) ? strrchr(line, ')') : NULL;
	fclose(stream);
	if (!name_end || !name_end[1])
		return '\0';
	return name_end[2];
}

long proc_file_number(const char *path, const char *key)
{
	FILE *stream = fopen(path, "re");
	char line[256];
	long number = 0;

	while (stream && !number && fgets(line, sizeof(line), stream)) {
		const char *last_tab = strrchr(line, '\t');

		if (text_begins_with(line, key))
			number = strtol(last_tab ? last_tab : line + strlen(key), NULL, 10);
	}
	if (stream)
		fclose(stream);
	return number;
}

int exit_code_of(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct rlimit allow_all_descriptors(void)
{
	struct rlimit before = { 0 };

	if (getrlimit(RLIMIT_NOFILE, &before) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before.rlim_max, before.rlim_max });
	return before;
}

int take_ending_signal(void)
{
	sigset_t endings;
	int signal_number;

	sigemptyset(&endings);
	sigaddset(&endings, SIGHUP);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGQUIT);
	sigaddset(&endings, SIGTERM);
	signal_number = sigtimedwait(&endings, NULL, &(struct timespec){ 0 });
	return signal_number > 0 ? signal_number : 0;
}
