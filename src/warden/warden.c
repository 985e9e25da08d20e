/* Opens and closes a warden. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "step/dirs.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"
#include "warden/state.h"
#include "warden/tell.h"

#define TURN_MS 500
#define LAST_TURN 10

void warden_close_fd(struct warden *warden, enum warden_fd which)
{
	if (warden->fds[which] >= 0)
		close(warden->fds[which]);
	warden->fds[which] = -1;
}

void warden_disown(struct warden *warden)
{
	for (enum warden_fd which = 0; which < FD_COUNT; which++)
		warden_close_fd(warden, which);
}

static void end_step(const struct warden_plan *plan, const struct pass *pass,
		     const struct ending *ending)
{
	dconn_node node = plan->job->pass.node;
	struct writer body = { 0 };

	ending_write(ending, &body);
	if (tell_head(pass, SIDEBAND_END, &body))
		return;
	/* Every node may be in this plight. They take turns, and the first one's kill stops the
	 * rest. */
	poll(NULL, 0, (int)(node < LAST_TURN ? node : LAST_TURN) * TURN_MS);
	if (plan->host->was_signalled())
		return;
	ending_say(ending, plan->job->step_name);
	plan->host->end_step();
}

void warden_end_step(struct warden *warden, const struct ending *ending)
{
	if (!warden->step_ending)
		end_step(warden->plan, warden_fresh_pass(warden), ending);
	warden->step_ending = true;
}

void warden_remove_dirs(const struct warden *warden)
{
	dir_remove(warden->plan->job->server_dir, warden->plan->uid);
	dir_release(warden->plan->job->scratch_dir, warden->plan->uid,
		    warden->plan->job->pass.node);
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

static bool open_fds(struct warden *warden)
{
	static const int on = 1;
	int *fds = warden->fds;

	fds[FD_TOKEN] = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
	fds[FD_JOB] = memfd_create("dconn-job", MFD_CLOEXEC);
	return fds[FD_TOKEN] >= 0 && fds[FD_JOB] >= 0 &&
	       store_job(warden->plan->job, fds[FD_JOB]) &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, &fds[FD_CONTROL]) == 0 &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, &fds[FD_DOOR]) == 0 &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, &fds[FD_VOUCHER]) == 0 &&
	       setsockopt(fds[FD_CONTROL], SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) == 0 &&
	       pipe2(&fds[FD_LOG], O_CLOEXEC | O_NONBLOCK) == 0 &&
	       fcntl(fds[FD_CONTROL], F_SETFL, O_NONBLOCK) == 0;
}

static bool prepare(struct warden *warden, struct dconn_error *error)
{
	const struct warden_plan *plan = warden->plan;

	if (!plan->task_makes_server_dir &&
	    !dir_create(plan->job->server_dir, plan->uid, plan->gid, error))
		return false;
	if (!worker_init(&warden->worker, error))
		return false;
	if (!open_fds(warden) || !watch_prepare(warden))
		return error_set(error, "%s", strerror(errno));
	return worker_start(&warden->worker, "dconn-warden", error);
}

struct warden *warden_open(const struct warden_plan *plan)
{
	struct warden *warden = calloc(1, sizeof(*warden));
	struct dconn_error error = { "out of memory" };
	struct ending ending;

	if (warden) {
		warden->plan = plan;
		warden->pass = plan->job->pass;
		for (enum warden_fd which = 0; which < FD_COUNT; which++)
			warden->fds[which] = -1;
		if (prepare(warden, &error))
			return warden;
	}
	warden_close(warden);
	ending = ending_of("Check that node's free space, memory and limits.",
			   "%s cannot prepare for the step (%s)", job_host(plan->job), error.text);
	end_step(plan, &plan->job->pass, &ending);
	return NULL;
}

void warden_await_agent(const struct warden *warden, uint64_t deadline_ms)
{
	struct pollfd closed = { warden->fds[FD_CONTROL], POLLRDHUP, 0 };

	for (uint64_t now_ms = clock_ms(); now_ms < deadline_ms; now_ms = clock_ms())
		if (poll(&closed, 1, (int)(deadline_ms - now_ms)) > 0)
			return;
}

void warden_close(struct warden *warden)
{
	if (!warden)
		return;
	worker_stop(&warden->worker);
	watch_free(warden);
	worker_free(&warden->worker);
	warden_disown(warden);
	warden_remove_dirs(warden);
	writer_free(&warden->voucher);
	free(warden);
}
