/* Opens and closes a monitor. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "job/dirs.h"
#include "monitor/state.h"
#include "monitor/tell.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define TURN_MS 500
#define LAST_TURN 10

void monitor_close_fd(struct monitor *monitor, enum monitor_fd which)
{
	if (monitor->fds[which] >= 0)
		close(monitor->fds[which]);
	monitor->fds[which] = -1;
}

void monitor_disown(struct monitor *monitor)
{
	for (enum monitor_fd which = 0; which < FD_COUNT; which++)
		monitor_close_fd(monitor, which);
}

static void end_step(const struct monitor_plan *plan, const struct auth *auth,
		     const struct ending *ending)
{
	dconn_node node = plan->job->auth.node;
	struct writer body = { 0 };

	ending_write(ending, &body);
	if (tell_head(auth, SIDEBAND_END, &body))
		return;
	/* Every node may be in this plight. They take turns, and the first one's kill stops the
	 * rest. */
	poll(NULL, 0, (int)(node < LAST_TURN ? node : LAST_TURN) * TURN_MS);
	if (plan->host->was_signalled())
		return;
	ending_say(ending, plan->job->step_name);
	plan->host->end_step();
}

void monitor_end_step(struct monitor *monitor, const struct ending *ending)
{
	if (!monitor->step_ending)
		end_step(monitor->plan, monitor_fresh_auth(monitor), ending);
	monitor->step_ending = true;
}

void monitor_remove_dirs(const struct monitor *monitor)
{
	dir_remove(monitor->plan->job->server_dir, monitor->plan->uid);
	dir_release(monitor->plan->job->scratch_dir, monitor->plan->uid,
		    monitor->plan->job->auth.node);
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
	return fds[FD_TOKEN] >= 0 && fds[FD_JOB] >= 0 &&
	       store_job(monitor->plan->job, fds[FD_JOB]) &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, &fds[FD_CONTROL]) == 0 &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, &fds[FD_DOOR]) == 0 &&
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
	if (!worker_init(&monitor->worker, error))
		return false;
	if (!open_fds(monitor) || !watch_prepare(monitor))
		return error_set(error, "%s", strerror(errno));
	return worker_start(&monitor->worker, "dconn-monitor", error);
}

struct monitor *monitor_open(const struct monitor_plan *plan)
{
	struct monitor *monitor = calloc(1, sizeof(*monitor));
	struct dconn_error error = { "out of memory" };
	struct ending ending;

	if (monitor) {
		monitor->plan = plan;
		monitor->auth = plan->job->auth;
		for (enum monitor_fd which = 0; which < FD_COUNT; which++)
			monitor->fds[which] = -1;
		if (prepare(monitor, &error))
			return monitor;
	}
	monitor_close(monitor);
	ending = ending_of("Check that node's free space, memory and limits.",
			   "%s cannot prepare for the step (%s)", job_host(plan->job), error.text);
	end_step(plan, &plan->job->auth, &ending);
	return NULL;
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
	watch_free(monitor);
	worker_free(&monitor->worker);
	monitor_disown(monitor);
	monitor_remove_dirs(monitor);
	writer_free(&monitor->credential);
	free(monitor);
}
