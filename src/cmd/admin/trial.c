#include "cmd/admin/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/text.h"

#define LIMIT_SECONDS 30
#define EXIT_MISSING 127

static void explain(struct trial *trial, int fd, int status)
{
	char all[sizeof(trial->output)] = "";
	const char *text = pread(fd, all, sizeof(all) - 1, 0) > 0 ? text_trim(all) : "";

	trial->passed = status == 0;
	trial->is_missing = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_MISSING;
	if (WIFSIGNALED(status))
		text = WTERMSIG(status) == SIGALRM ? "it took too long"
						   : strsignal(WTERMSIG(status));
	text_format(trial->output, sizeof(trial->output), "%s", text);
}

void trial_call(struct trial *trial, bool (*attempt)(const struct trial_plan *plan),
		const struct trial_plan *plan)
{
	const int fd = memfd_create("dconn-trial", MFD_CLOEXEC);
	const pid_t child = fd < 0 ? -1 : fork();
	int status;

	if (child == 0) {
		alarm(LIMIT_SECONDS);
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(fd, STDOUT_FILENO);
		dup2(fd, STDERR_FILENO);
		_exit(attempt(plan) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	*trial = (struct trial){ .passed = false };
	if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child)
		explain(trial, fd, status);
	else
		text_format(trial->output, sizeof(trial->output), "%s", strerror(errno));
	if (fd >= 0)
		close(fd);
}

static bool execute(const struct trial_plan *plan)
{
	execvp(plan->words[0], (char *const *)plan->words);
	dprintf(STDERR_FILENO, "%s: %s", plan->words[0], strerror(errno));
	_exit(EXIT_MISSING);
}

void trial_run(struct trial *trial, const char *const *words)
{
	trial_call(trial, execute, &(struct trial_plan){ .words = words });
}
