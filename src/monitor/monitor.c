#include "monitor/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cleanup/record.h"
#include "config/limits.h"
#include "job/dirs.h"
#include "monitor/invitations.h"
#include "monitor/remover.h"
#include "monitor/watch.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/must.h"
#include "util/text.h"

void monitor_disown(struct monitor *monitor)
{
	for (enum monitor_fd which = 0; which < FD_COUNT; which++)
		monitor_close_fd(monitor, which);
}

void monitor_remove_files(const struct monitor *monitor)
{
	remover_run(monitor);
	watch_remove_dirs(monitor);
}

static bool store_job(const struct job *job, int fd)
{
	struct writer writer = { 0 };
	bool stored;

	job_write(job, &writer);
	stored = write_all(fd, writer_bytes(&writer));
	writer_free(&writer);
	return stored;
}

static bool open_fds(struct monitor *monitor)
{
	static const int on = 1;
	int *fds = monitor->fds;

	fds[FD_TOKEN] = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
	fds[FD_JOB] = memfd_create("dconn-job", MFD_CLOEXEC);
	fds[FD_HANDOVER] = memfd_create("dconn-handover", MFD_CLOEXEC);
	return fds[FD_TOKEN] >= 0 && fds[FD_JOB] >= 0 && fds[FD_HANDOVER] >= 0 &&
	       store_job(monitor->plan->job, fds[FD_JOB]) &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, &fds[FD_CONTROL]) == 0 &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, &fds[FD_CHECK_IN]) == 0 &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, &fds[FD_CREDENTIAL]) == 0 &&
	       setsockopt(fds[FD_CONTROL], SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) == 0 &&
	       pipe2(&fds[FD_LOG], O_CLOEXEC | O_NONBLOCK) == 0 &&
	       fcntl(fds[FD_CONTROL], F_SETFL, O_NONBLOCK) == 0;
}

static bool prepare(struct monitor *monitor, struct dconn_error *error)
{
	const struct monitor_plan *plan = monitor->plan;

	if (!plan->task_makes_server_dir &&
	    !dir_create(plan->job->server_dir, plan->uid, plan->gid, error))
		return false;
	monitor->fds[FD_CLEANUP] =
		plan->cleanup_record ? plan->cleanup_record : cleanup_record_create();
	if (monitor->fds[FD_CLEANUP] < 0 || !open_fds(monitor) || !watch_prepare(monitor))
		return error_set(error, "%s", strerror(errno));
	invitations_open(monitor);
	return worker_start(&monitor->worker, "dconn-monitor", error);
}

struct monitor *monitor_open(const struct monitor_plan *plan)
{
	struct monitor *monitor = NEW(struct monitor, .plan = plan);
	struct dconn_error error;
	struct ending ending;

	for (enum monitor_fd which = 0; which < FD_COUNT; which++)
		monitor->fds[which] = -1;
	if (worker_init(&monitor->worker, &error)) {
		reporter_open(&monitor->reporter, plan, monitor->worker.events, &tcp_transport);
		recorder_open(&monitor->recorder, &monitor->reporter);
		if (prepare(monitor, &error))
			return monitor;
	}
	ending = ending_of("Check that node's free space, memory and limits.",
			   "%s cannot prepare for the step (%s)", job_host(plan->job), error.text);
	if (monitor->reporter.plan)
		reporter_fault(&monitor->reporter, &ending, false);
	else /* the launch fails in any case */
		ending_say(&ending, plan->job->step_name);
	monitor_close(monitor);
	return NULL;
}

/* On the closing thread, which need not block SIGPIPE as the monitor's does. */
static void finish_reporting(struct monitor *monitor)
{
	const struct timeval limit = timeval_of_ms(reporter_limit_ms(&monitor->reporter));
	sigset_t pipe_signal, before;

	sigemptyset(&pipe_signal);
	sigaddset(&pipe_signal, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
	reporter_retry_if_refused(&monitor->reporter);
	recorder_finish(&monitor->recorder);
	event_base_loopexit(monitor->worker.events, &limit);
	while (reporter_is_busy(&monitor->reporter) && !event_base_got_exit(monitor->worker.events))
		event_base_loop(monitor->worker.events, EVLOOP_ONCE);
	reporter_close(&monitor->reporter);
	sigtimedwait(&pipe_signal, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void monitor_await_agent(const struct monitor *monitor, uint64_t deadline_ms)
{
	struct pollfd closed = { monitor->fds[FD_CONTROL], POLLRDHUP, 0 };

	for (uint64_t now_ms = clock_ms(); now_ms < deadline_ms; now_ms = clock_ms())
		if (poll(&closed, 1, (int)(deadline_ms - now_ms)) > 0)
			return;
}

void monitor_close(struct monitor *monitor)
{
	if (!monitor)
		return;
	worker_stop(&monitor->worker);
	invitations_close(monitor);
	watch_free(monitor);
	monitor_remove_files(monitor);
	if (monitor->reporter.plan)
		finish_reporting(monitor);
	worker_free(&monitor->worker);
	monitor_disown(monitor);
	free(monitor);
}
