#include "cmd/stacks/tracee.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/limits.h"
#include "util/clock.h"
#include "util/process.h"
#include "util/text.h"

#define POLL_US 200

bool tracee_explain(pid_t pid, int error, struct dconn_error *why_not)
{
	const long scope = proc_file_number("/proc/sys/kernel/yama/ptrace_scope", "");
	char path[sizeof("/proc/2147483647/status")];
	struct stat file;

	text_format(path, sizeof(path), "/proc/%d/status", pid);
	if (stat(path, &file) != 0 || process_state(pid) == 'Z')
		return error_set(why_not, "it has ended");
	if (error != EPERM && error != EACCES)
		return error_set(why_not, "%s", strerror(error));
	if (proc_file_number(path, "TracerPid:"))
		return error_set(why_not, "a debugger is tracing it");
	if (file.st_uid != geteuid() && geteuid() != 0) /* the kernel gives its files to root */
		return error_set(why_not,
				 "the kernel forbids ptrace, as the program is not dumpable "
				 "(setuid, unreadable, or by PR_SET_DUMPABLE)");
	if (scope)
		return error_set(why_not,
				 "the kernel forbids ptrace, as kernel.yama.ptrace_scope is %ld. "
				 "An administrator can set it to 0",
				 scope);
	return error_set(why_not, "the kernel forbids ptrace. Is there a seccomp or SELinux rule?");
}

/* The stop is only looked at. If it were taken, our death would lose the signal that caused it. */
static bool has_stopped(struct tracee *tracee)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, (id_t)tracee->pid, &info, WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0 ||
	    !info.si_pid)
		return false;
	tracee->signal_number = info.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : info.si_status;
	return true;
}

/* One that stops too late is let go when we exit, which the agent sees to within seconds. */
bool tracee_hold(struct tracee *tracee, struct dconn_error *why_not)
{
	static const char blocked[] = "it is blocked in the kernel, as by a file system";
	const uint64_t deadline_ms = clock_ms() + LIMIT_TRACEE_MS;

	if (process_state(tracee->pid) == 'D')
		return error_set(why_not, blocked);
	if (ptrace(PTRACE_SEIZE, tracee->pid, NULL, NULL) != 0 ||
	    ptrace(PTRACE_INTERRUPT, tracee->pid, NULL, NULL) != 0)
		return tracee_explain(tracee->pid, errno, why_not);
	while (!has_stopped(tracee)) {
		const char state = process_state(tracee->pid);

		if (!state || state == 'Z')
			return error_set(why_not, "it has ended");
		if (state == 'D' && clock_ms() >= deadline_ms)
			return error_set(why_not, blocked);
		usleep(POLL_US);
	}
	return true;
}

void tracee_release(const struct tracee *tracee)
{
	ptrace(PTRACE_DETACH, tracee->pid, NULL, (long)tracee->signal_number);
}
