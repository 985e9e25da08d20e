#include "cmd/run/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/run/output/output.h"
#include "cmd/run/program.h"
#include "config/limits.h"
#include "util/process.h"
#include "util/text.h"

struct exec_failure {
	uint16_t rank, error_number;
};

static struct {
	uint32_t count;
	_Atomic pid_t *pids; /* 0 until forked, and once reaped. Shared with the guard */
	pid_t parent;
	atomic_bool signalled;                /* by anyone, and so that they end */
	bool told_to_end;                     /* by a signal to us */
	_Atomic struct exec_failure *failure; /* shared with the ranks, so that it is told once */
	struct rank_steps steps;
	uint32_t input_rank;
	sigset_t handled, original_mask;
	struct rlimit original_files;
} processes;

/* As under nohup. The ranks then ignore it too. */
static bool is_ignored(int signal_number)
{
	struct sigaction action;

	return sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void *share(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* Once there are threads, each doubling of the table stalls us for some milliseconds. */
static void grow_descriptor_table(uint32_t rank_count)
{
	const int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 64 + 16 * (int)rank_count);

	if (fd >= 0)
		close(fd);
}

bool processes_init(uint32_t rank_count, struct dconn_error *error)
{
	static const int handled[] = { SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
				       SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT };
	sigset_t blocked;

	processes.pids = share(rank_count * sizeof(*processes.pids));
	processes.failure = share(sizeof(*processes.failure));
	if (processes.pids == MAP_FAILED || processes.failure == MAP_FAILED)
		return error_set(error, "out of memory");
	processes.count = rank_count;
	processes.parent = getpid();
	processes.original_files = allow_all_descriptors(); /* each node takes a dozen */
	grow_descriptor_table(rank_count);
	signal(SIGCHLD, SIG_DFL); /* if it is ignored, children leave no status */
	sigemptyset(&processes.handled);
	for (size_t i = 0; i < COUNT_OF(handled); i++)
		if (!is_ignored(handled[i]))
			sigaddset(&processes.handled, handled[i]);
	blocked = processes.handled;
	sigaddset(&blocked, SIGPIPE); /* a closed pipe must not stop the cleaning up */
	sigprocmask(SIG_BLOCK, &blocked, &processes.original_mask);
	return true;
}

/* A rank that has yet to make its session is in no group of its own. */
static void signal_all(int signal_number)
{
	for (uint32_t rank = 0; rank < processes.count; rank++) {
		pid_t pid = processes_pid(rank);

		if (pid && kill(-pid, signal_number) != 0)
			kill(pid, signal_number);
	}
}

static bool is_rank(pid_t pid)
{
	for (uint32_t rank = 0; rank < processes.count; rank++)
		if (processes_pid(rank) == pid)
			return true;
	return false;
}

/* timeout, or a shell with job control, makes another process group in a rank's session. */
static void kill_other_groups(void)
{
	DIR *all = opendir("/proc");
	const struct dirent *entry;
	uint32_t pid;

	if (!all)
		return;
	while ((entry = readdir(all))) {
		pid_t session, group;

		if (!text_to_number(entry->d_name, 1, INT32_MAX, &pid))
			continue;
		session = getsid((pid_t)pid);
		group = getpgid((pid_t)pid);
		if (session > 0 && group > 1 && group != session && is_rank(session))
			kill(-group, SIGKILL);
	}
	closedir(all);
}

static bool redirect(uint32_t rank, const int output[2])
{
	if (dup2(output[0], STDOUT_FILENO) < 0 || dup2(output[1], STDERR_FILENO) < 0)
		return false;
	close(output[0]);
	close(output[1]);
	return rank == processes.input_rank ||
	       dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0;
}

static _Noreturn void become_rank(uint32_t rank, const int start[2], const int output[2])
{
	struct exec_failure failure = { .rank = (uint16_t)rank };
	char nothing;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setsid();
	close(start[1]);
	if (!redirect(rank, output) || TEMP_FAILURE_RETRY(read(start[0], &nothing, 1)) != 0 ||
	    getppid() != processes.parent)
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, &processes.original_mask, NULL);
	processes.steps.enter(rank);
	setrlimit(RLIMIT_NOFILE, &processes.original_files);
	processes.steps.exec(rank);
	failure.error_number = (uint16_t)errno;
	atomic_store(processes.failure, failure);
	_exit(program_failure_status(failure.error_number));
}

/* False sets errno. */
static bool fork_rank(uint32_t rank, const int start[2])
{
	int output[2];
	pid_t pid;

	if (!output_open(rank, output))
		return false;
	pid = fork();
	if (pid == 0)
		become_rank(rank, start, output);
	if (pid > 0)
		atomic_store(&processes.pids[rank], pid);
	close(output[0]);
	close(output[1]);
	return pid > 0;
}

static bool fork_all(struct dconn_error *error)
{
	bool forked = true;
	int start[2]; /* its closing lets the ranks go on */

	if (pipe2(start, O_CLOEXEC) != 0)
		return error_set(error, "cannot make a pipe: %s", strerror(errno));
	for (uint32_t rank = 0; rank < processes.count && forked; rank++)
		forked = fork_rank(rank, start) ||
			 error_set(error, "cannot start rank %u: %s", rank, strerror(errno));
	if (!forked)
		processes_kill();
	close(start[0]);
	close(start[1]);
	return forked;
}

/* To a process in a session of its own, SIGTSTP means nothing. */
static void pass_on(int signal_number)
{
	if (signal_number == SIGTSTP) {
		signal_all(SIGSTOP);
		raise(SIGSTOP);
		return;
	}
	if (signal_number == SIGHUP || signal_number == SIGINT || signal_number == SIGQUIT ||
	    signal_number == SIGTERM) {
		processes.told_to_end = true;
		atomic_store(&processes.signalled, true);
	}
	signal_all(signal_number);
}

static int await_all(void)
{
	int highest = 0, status;

	for (uint32_t rank = 0; rank < processes.count; rank++) {
		while (!processes_status(rank, &status)) {
			int signal_number = sigwaitinfo(&processes.handled, NULL);

			if (signal_number > 0 && signal_number != SIGCHLD)
				pass_on(signal_number);
		}
		if (exit_code_of(status) > highest)
			highest = exit_code_of(status);
	}
	return highest;
}

int processes_run(struct rank_steps steps, uint32_t input_rank, struct dconn_error *error)
{
	processes.steps = steps;
	processes.input_rank = input_rank;
	return fork_all(error) ? await_all() : EXIT_FAILURE;
}

int processes_exec_failure(uint32_t *rank)
{
	const struct exec_failure failure = atomic_load(processes.failure);

	*rank = failure.rank;
	return failure.error_number;
}

bool processes_were_told_to_end(void)
{
	return processes.told_to_end;
}

/* An agent is in the process group of the rank that started it. */
void processes_reap(void)
{
	processes_kill();
	for (uint32_t rank = 0; rank < processes.count; rank++) {
		pid_t pid = atomic_exchange(&processes.pids[rank], 0);

		if (pid)
			waitpid(pid, NULL, 0);
		while (pid && waitpid(-pid, NULL, 0) > 0)
			;
	}
	processes.count = 0;
}

/* Only the groups: a rank itself dies with dconn run, so its pid alone may be another's by now. */
void processes_kill_orphans(void)
{
	for (uint32_t rank = 0; rank < processes.count; rank++)
		if (processes_pid(rank))
			kill(-processes_pid(rank), SIGKILL);
	kill_other_groups();
	poll(NULL, 0, LIMIT_ORPHANS_MS);
}

pid_t processes_pid(uint32_t rank)
{
	return atomic_load(&processes.pids[rank]);
}

bool processes_status(uint32_t rank, int *status)
{
	return child_peek_status(processes_pid(rank), status);
}

bool processes_were_signalled(void)
{
	return atomic_load(&processes.signalled);
}

/* All stop first, or a rank that is signalled late would complain that its peers are gone. */
void processes_end(int signal_number)
{
	atomic_store(&processes.signalled, true);
	signal_all(SIGSTOP);
	signal_all(signal_number);
	signal_all(SIGCONT);
}

bool processes_kill(void)
{
	processes_end(SIGKILL);
	kill_other_groups();
	return true;
}
