#include "util/process.h"

#include <sys/wait.h>

bool child_peek_status(pid_t pid, int *status)
{
	siginfo_t child = { 0 };

	if (waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || !child.si_pid)
		return false;
	*status = child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0)
					      : W_EXITCODE(0, child.si_status);
	return true;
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
