/* What runs in a forked task before its exec: starting the agent, and checking in with it. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/limits.h"
#include "job/inherited.h"
#include "job/local.h"
#include "monitor/environment.h"
#include "monitor/monitor.h"
#include "monitor/state.h"
#include "util/text.h"

#define STACK_SIZE ((size_t)256 * 1024)

struct launch {
	int fds[AGENT_FD_COUNT]; /* what becomes each descriptor of the agent's */
	char **environment;
	char *stack; /* the top of the agent's */
	bool is_orphan;
};

/* Blocked for good: the step's signals reach the agent too, and are meant for the tasks. */
static void block_signals(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT };
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&blocked, faults[i]);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
}

/* The launcher's table may be full, and ours is a copy of it. */
static void make_room(const int fds[AGENT_FD_COUNT])
{
	for (int fd = AGENT_FD_COUNT; fd <= 3 * AGENT_FD_COUNT; fd++) {
		bool is_needed = false;

		for (int i = 0; i < AGENT_FD_COUNT; i++)
			is_needed |= fds[i] == fd;
		if (!is_needed)
			close(fd);
	}
}

/* The task's own stdio goes too, or the step would wait for the agent to close it. */
static bool arrange_fds(int fds[AGENT_FD_COUNT])
{
	make_room(fds);
	fds[STDIN_FILENO] = fds[STDOUT_FILENO] = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = 0; fd < AGENT_FD_COUNT; fd++)
		fds[fd] = fcntl(fds[fd], F_DUPFD_CLOEXEC, AGENT_FD_COUNT);
	for (int fd = 0; fd < AGENT_FD_COUNT; fd++)
		if (dup2(fds[fd], fd) != fd)
			return false;
	closefrom(AGENT_FD_COUNT);
	return true;
}

static int become_agent(void *argument)
{
	static char name[] = "dconn-agent";
	struct launch *launch = argument;

	block_signals();
	if (!launch->is_orphan)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	note_send(launch->fds[AGENT_FD_CONTROL], &(struct note){ .kind = NOTE_AGENT_STARTS });
	if (arrange_fds(launch->fds))
		execve(DCONN_AGENT_PATH, (char *[]){ name, NULL }, launch->environment);
	dprintf(STDERR_FILENO, AGENT_REFUSAL "cannot run %s: %s\n", DCONN_AGENT_PATH,
		strerror(errno));
	_exit(EXIT_FAILURE);
}

static int start_orphan(void *argument)
{
	struct launch *launch = argument;

	_exit(clone(become_agent, launch->stack, CLONE_VM | CLONE_VFORK | SIGCHLD, launch) < 0);
}

/*
 * While Slurm waits for the tasks' children, it takes the end of any other child of its own for an
 * error. So the agent is then nobody's child, and the task's cgroup keeps it in the step.
 */
static pid_t clone_orphan(struct launch *launch)
{
	const pid_t parent = clone(start_orphan, launch->stack - STACK_SIZE / 2,
				   CLONE_VM | CLONE_VFORK | SIGCHLD, launch);

	return parent < 0 ? parent : waitpid(parent, NULL, 0);
}

/*
 * As the task's sibling, the agent has all of the task's confinement, and the launcher signals and
 * kills it with the step. Should this fail, the monitor sees the control socket close. It borrows
 * the task's memory until its exec, since a copy of slurmstepd's would cost a millisecond.
 */
static void start_agent(const struct monitor *monitor, char *const *job_environment)
{
	struct launch launch = {
		.fds = { [STDERR_FILENO] = monitor->fds[FD_LOG_AGENT],
			 [AGENT_FD_JOB] = monitor->fds[FD_JOB],
			 [AGENT_FD_CLEANUP] = monitor->fds[FD_CLEANUP],
			 [AGENT_FD_CONTROL] = monitor->fds[FD_CONTROL_AGENT],
			 [AGENT_FD_CHECK_IN] = monitor->fds[FD_CHECK_IN_AGENT],
			 [AGENT_FD_CREDENTIAL] = monitor->fds[FD_CREDENTIAL_AGENT],
			 [AGENT_FD_HANDOVER] = monitor->fds[FD_HANDOVER] },
		.environment = environment_for_agent(job_environment),
		.is_orphan = monitor->plan->waits_for_children,
	};
	char *stack = malloc(STACK_SIZE);
	pid_t pid = -1;

	note_send(monitor->fds[FD_CONTROL_AGENT], &(struct note){ .kind = NOTE_TASKS_FORKED });
	if (monitor->plan->task_makes_server_dir)
		mkdir(monitor->plan->job->server_dir,
		      S_IRWXU); /* else the agent says what it lacks */
	if (stack && launch.environment) {
		launch.stack = stack + STACK_SIZE;
		pid = launch.is_orphan
			      ? clone_orphan(&launch)
			      : clone(become_agent, launch.stack,
				      CLONE_PARENT | CLONE_VM | CLONE_VFORK | SIGCHLD, &launch);
	}
	if (pid < 0)
		dprintf(monitor->fds[FD_LOG_AGENT], "cannot start it: %s\n", strerror(errno));
	free(stack);
	free(launch.environment);
}

static bool receive_exactly(int fd, uint8_t *data, size_t size)
{
	for (ssize_t got; size; data += got, size -= (size_t)got) {
		got = TEMP_FAILURE_RETRY(read(fd, data, size));
		if (got <= 0)
			return false;
	}
	return true;
}

static bool take_answer(int fd, char ***environment, set_variable_fn *set_variable)
{
	uint8_t prefix[sizeof(uint32_t)], *answer;
	bool applied;
	size_t size;

	if (!receive_exactly(fd, prefix, sizeof(prefix)))
		return false;
	size = load_u32(prefix);
	answer = malloc(size);
	applied = answer && receive_exactly(fd, answer, size) &&
		  environment_apply((struct bytes){ answer, size }, environment, set_variable);
	free(answer);
	return applied;
}

/* The task's end of the socket outlasts its exec, unless the agent withdraws PMI_FD. */
static bool check_in(int fd, uint32_t rank, char ***environment, set_variable_fn *set_variable)
{
	char number[sizeof("2147483647")];
	int pair[2];
	bool sent;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
		_exit(EXIT_FAILURE);
	sent = check_in_send(fd, (struct check_in){ rank, getpid() }, pair[1]);
	close(pair[1]);
	text_format(number, sizeof(number), "%d", pair[0]);
	set_variable(environment, "PMI_FD", number, true);
	if (!sent || !take_answer(pair[0], environment, set_variable))
		return false;
	if (!variable_find((const char *const *)*environment, "PMI_FD"))
		close(pair[0]);
	return true;
}

void monitor_enter_task(struct monitor *monitor, uint32_t rank, char ***environment,
			set_variable_fn *set_variable)
{
	int fd = monitor->fds[FD_CHECK_IN];
	eventfd_t token;

	/* Until its exec a task bears the launcher's name, and proctrack/linuxproc spares those. */
	prctl(PR_SET_NAME, "dconn-task");
	if (eventfd_read(monitor->fds[FD_TOKEN], &token) == 0)
		start_agent(monitor, *environment);
	monitor->fds[FD_CHECK_IN] = -1;
	monitor_disown(monitor);
	if (!check_in(fd, rank, environment, set_variable)) {
		/* The step must not be over before the user has been told why. */
		TEMP_FAILURE_RETRY(poll(&(struct pollfd){ fd, 0, 0 }, 1, LIMIT_TASK_HOLD_MS));
		_exit(EXIT_FAILURE);
	}
	close(fd);
}
