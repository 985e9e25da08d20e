#include "cmd/run/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cleanup/record.h"
#include "cmd/run/processes.h"
#include "util/must.h"
#include "util/text.h"

static struct {
	pid_t pid;
	int *records;
	uint32_t node_count;
	char *dir; /* shared, so that the guard has the name before the directory exists */
} guard;

/* Others learn of dconn run's end as its descriptors close, so the guard must not hold them. */
static void close_others(int pipe_fd)
{
	int highest = pipe_fd;

	for (dconn_node node = 0; node < guard.node_count; node++)
		highest = guard.records[node] > highest ? guard.records[node] : highest;
	/* The records were made in order, so their numbers rise. */
	for (int fd = STDERR_FILENO + 1, *record = guard.records; fd < highest; fd++) {
		while (record < guard.records + guard.node_count - 1 && *record < fd)
			record++;
		if (fd != *record && fd != pipe_fd)
			close(fd);
	}
	closefrom(highest + 1);
}

static _Noreturn void stand_by(const int alive[2])
{
	sigset_t all;
	char nothing;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "dconn-guard");
	close(alive[1]);
	close_others(alive[0]);
	if (TEMP_FAILURE_RETRY(read(alive[0], &nothing, 1)) != 0)
		_exit(EXIT_FAILURE);
	processes_kill_orphans();
	for (dconn_node node = 0; node < guard.node_count; node++)
		cleanup_record_finish(guard.records[node]);
	dir_remove(guard.dir, geteuid());
	_exit(EXIT_SUCCESS);
}

static bool make_records(uint32_t node_count)
{
	guard.records = must(calloc(node_count, sizeof(*guard.records)));
	for (; guard.node_count < node_count; guard.node_count++)
		if ((guard.records[guard.node_count] = cleanup_record_create()) < 0)
			return false;
	return true;
}

/* dconn run keeps its end of the pipe open for life. */
bool guard_start(uint32_t node_count, struct dconn_error *error)
{
	int alive[2];

	guard.dir = mmap(NULL, PATH_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (guard.dir == MAP_FAILED || !make_records(node_count) || pipe2(alive, O_CLOEXEC) != 0 ||
	    (guard.pid = fork()) < 0)
		return error_set(error, "cannot start a process to clean up: %s", strerror(errno));
	if (guard.pid == 0)
		stand_by(alive);
	close(alive[0]);
	return true;
}

const char *guard_make_dir(const char *parent)
{
	text_format(guard.dir, PATH_MAX, "%s/dconn.%d.XXXXXX", parent, getpid());
	return mkdtemp(guard.dir);
}

int guard_record(dconn_node node)
{
	return guard.records[node];
}

void guard_stop(void)
{
	if (guard.pid > 0 && kill(guard.pid, SIGKILL) == 0)
		waitpid(guard.pid, NULL, 0);
	free(guard.records);
}
