#include "monitor/remover.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cleanup/record.h"
#include "config/limits.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

static int open_of_agent(const struct monitor *monitor, const char *name, int flags)
{
	char path[64];

	text_format(path, sizeof(path), "/proc/%d/%s", monitor->agent_pid, name);
	return open(path, flags | O_CLOEXEC);
}

/* Only root can give a task another view than its own. */
void remover_note_agent(struct monitor *monitor)
{
	if (getuid() != 0)
		return;
	monitor->fds[FD_AGENT_MOUNTS] = open_of_agent(monitor, "ns/mnt", O_RDONLY);
	monitor->fds[FD_AGENT_ROOT] = open_of_agent(monitor, "root", O_PATH);
}

static bool differs(int fd, const char *own_path)
{
	struct stat own, other;

	return fd >= 0 && (fstat(fd, &other) != 0 || stat(own_path, &own) != 0 ||
			   own.st_dev != other.st_dev || own.st_ino != other.st_ino);
}

static bool enter_view(const struct monitor *monitor)
{
	const int mounts = monitor->fds[FD_AGENT_MOUNTS], root = monitor->fds[FD_AGENT_ROOT];

	if (differs(mounts, "/proc/self/ns/mnt") && setns(mounts, CLONE_NEWNS) != 0)
		return false;
	return !differs(root, "/") || (fchdir(root) == 0 && chroot(".") == 0);
}

static bool become_user(const struct monitor_plan *plan)
{
	if (plan->uid == getuid() && !plan->groups) /* the launcher is the user's own */
		return true;
	return (getuid() != 0 || setgroups(plan->group_count, plan->groups) == 0) &&
	       setresgid(plan->gid, plan->gid, plan->gid) == 0 &&
	       setresuid(plan->uid, plan->uid, plan->uid) == 0;
}

/*
 * It runs no other program, and so stays a process that the user can neither trace nor read. The
 * pipe's closing tells of its end.
 */
static _Noreturn void remove_as_user(const struct monitor *monitor, int pipe_fd)
{
	prctl(PR_SET_NAME, "dconn-cleanup");
	if (!enter_view(monitor) || dup2(monitor->fds[FD_CLEANUP], STDIN_FILENO) < 0 ||
	    dup2(pipe_fd, STDOUT_FILENO) < 0)
		_exit(EXIT_FAILURE);
	closefrom(STDERR_FILENO);
	if (!become_user(monitor->plan) || prctl(PR_SET_DUMPABLE, 0) != 0)
		_exit(EXIT_FAILURE);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	cleanup_record_finish(STDIN_FILENO);
	_exit(EXIT_SUCCESS);
}

/* One that hangs in a file system may not die at once, so that one is not waited for. */
static void await_end(pid_t pid, int pipe_fd)
{
	const uint64_t deadline_ms = clock_ms() + LIMIT_CLEANUP_MS;

	for (uint64_t now_ms = clock_ms(); now_ms < deadline_ms; now_ms = clock_ms()) {
		if (poll(&(struct pollfd){ pipe_fd, 0, 0 }, 1, (int)(deadline_ms - now_ms)) > 0) {
			waitpid(pid, NULL, 0);
			return;
		}
	}
	kill(pid, SIGKILL);
}

void remover_run(const struct monitor *monitor)
{
	const int record = monitor->fds[FD_CLEANUP];
	int ended[2];

	if (cleanup_record_is_empty(record))
		return;
	if (pipe2(ended, O_CLOEXEC) == 0) {
		const pid_t pid = fork();

		if (pid == 0)
			remove_as_user(monitor, ended[1]);
		close(ended[1]);
		if (pid > 0)
			await_end(pid, ended[0]);
		close(ended[0]);
	}
	if (!cleanup_record_is_empty(record))
		log_warn("some files that ranks registered on %s could not be removed",
			 job_host(monitor->plan->job));
}
