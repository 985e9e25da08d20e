/* The warden's thread: watches the tasks and the agent. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "step/local.h"
#include "util/clock.h"
#include "util/process.h"
#include "util/text.h"
#include "warden/cgroup.h"
#include "warden/state.h"
#include "warden/tell.h"

/* Exits are told in batches. A rank that ended well is seldom missed, and its node soon ends. */
#define URGENT_BATCH_MS 100
#define CALM_BATCH_MS 1000
#define LAST_WORD_MS 5000
#define LEAVING_MS 1000
#define LINGERING_MS 50
#define STATUS_TRIES 1000 /* a millisecond apart */

static void read_notes(struct warden *warden);

/* Tells of the untold among the tasks from `first` on, as many as fit in one word. */
static bool tell_some_exits(struct warden *warden, uint32_t first)
{
	uint32_t end = first + EXITS_PER_WORD < warden->task_count ? first + EXITS_PER_WORD
								   : warden->task_count;
	struct writer body = { 0 };

	for (uint32_t i = first; i < end; i++) {
		struct task *task = &warden->tasks[i];

		task->exit.age_ms = (uint32_t)(clock_ms() - task->exit_ms);
		if (task->untold_head)
			rank_exit_write(&task->exit, &body);
	}
	if ((body.buffer || body.failed) &&
	    !tell_head(warden_fresh_pass(warden), SIDEBAND_EXITS, &body))
		return false;
	for (uint32_t i = first; i < end; i++)
		warden->tasks[i].untold_head = false;
	return true;
}

static bool tell_exits(struct warden *warden)
{
	bool told = true;

	for (uint32_t first = 0; first < warden->task_count && told; first += EXITS_PER_WORD)
		told = tell_some_exits(warden, first);
	warden->batch_urgent = false;
	if (told)
		evtimer_del(warden->batch);
	else
		timer_start(warden->batch, CALM_BATCH_MS);
	return told;
}

static void on_batch(evutil_socket_t fd, short what, void *warden)
{
	tell_exits(warden);
}

static void add_to_batch(struct warden *warden, struct task *task)
{
	task->untold_head = true;
	task->exit_ms = clock_ms();
	task->exit.signalled = warden->plan->host->was_signalled();
	if ((task->exit.phase != RANK_FINALIZED || task->exit.status) && !warden->batch_urgent) {
		warden->batch_urgent = true;
		timer_start(warden->batch, URGENT_BATCH_MS);
	} else if (!evtimer_pending(warden->batch, NULL)) {
		timer_start(warden->batch, CALM_BATCH_MS);
	}
}

/* Never blocks: the agent may be stopped. */
static void tell_agent(evutil_socket_t fd, short what, void *argument)
{
	struct warden *warden = argument;

	for (uint32_t i = 0; i < warden->task_count && !warden->agent_gone; i++) {
		struct task *task = &warden->tasks[i];

		if (!task->untold_agent)
			continue;
		if (!note_send(
			    warden->fds[FD_CONTROL],
			    &(struct note){ .kind = NOTE_TASK_ENDED, .rank = task->exit.rank })) {
			if (errno == EAGAIN)
				event_add(warden->control_writable, NULL);
			return;
		}
		task->untold_agent = false;
	}
}

/* The launcher reaps its tasks. Before it has, the kernel has the status; afterwards it does. */
static int status_of(const struct task *task)
{
	int status;

	if (child_peek_status(task->pid, &status))
		return status;
	for (int tries = 0; tries < STATUS_TRIES; tries++) {
		if (task->warden->plan->host->task_status(task->exit.rank, &status))
			return status;
		poll(NULL, 0, 1);
	}
	return NO_STATUS;
}

static void stop_watching(struct task *task)
{
	if (task->watch) {
		int fd = event_get_fd(task->watch);

		event_free(task->watch);
		close(fd);
	}
	task->watch = NULL;
	free(task->cgroup_procs);
	task->cgroup_procs = NULL;
}

/* Then the head learns all it needs from the agent's leaving. */
static bool all_went_well(const struct warden *warden)
{
	for (uint32_t i = 0; i < warden->task_count; i++)
		if (warden->tasks[i].exit.phase != RANK_FINALIZED || warden->tasks[i].exit.status)
			return false;
	return warden->head_is_up_to_date;
}

/* The launcher is about to close the warden, so news that others may wait for is retried here. */
static void tell_last_exits(struct warden *warden)
{
	uint64_t deadline_ms = clock_ms() + (warden->used_pmix ? LAST_WORD_MS : 0);

	while (!tell_exits(warden) && clock_ms() < deadline_ms &&
	       !warden->plan->host->was_signalled())
		poll(NULL, 0, CALM_BATCH_MS / 2);
}

/* Now, and not only on closing: the launcher may report the step as over before that. */
static void clean_up_if_over(const struct warden *warden)
{
	if (warden->agent_gone && warden->ended_count == warden->task_count)
		warden_remove_dirs(warden);
}

static void on_last_task_ended(struct warden *warden)
{
	shutdown(warden->fds[FD_CONTROL], SHUT_WR);
	clean_up_if_over(warden);
	if (all_went_well(warden))
		evtimer_del(warden->batch);
	else
		tell_last_exits(warden);
}

static void record_end(struct task *task)
{
	struct warden *warden = task->warden;

	stop_watching(task);
	task->exit.status = status_of(task);
	task->untold_agent = true;
	add_to_batch(warden, task);
	if (++warden->ended_count < warden->task_count)
		tell_agent(-1, 0, warden);
	else
		on_last_task_ended(warden);
}

/* The agent is in the cgroup of the task that started it, and must not wait for itself. */
static bool has_children(const struct task *task)
{
	return task->cgroup_procs && cgroup_has_others(task->cgroup_procs, task->warden->agent_pid);
}

static bool some_task_runs(const struct warden *warden)
{
	for (uint32_t i = 0; i < warden->task_count; i++) {
		const struct event *watch = warden->tasks[i].watch;

		if (watch && poll(&(struct pollfd){ event_get_fd(watch), POLLIN, 0 }, 1, 0) == 0)
			return true;
		if (has_children(&warden->tasks[i]))
			return true;
	}
	return false;
}

/*
 * Slurm sleeps for a second if the step's cgroup is not empty right after its kill. So the agent
 * gets to leave first, which also lets libpmix remove the files that the ranks registered. The
 * hold must be short whatever the agent does, so nothing of its is read meanwhile.
 */
static void see_agent_out(struct warden *warden)
{
	const struct warden_host *host = warden->plan->host;

	if (!host->hold_end || warden->agent_gone || some_task_runs(warden))
		return;
	host->hold_end(true);
	shutdown(warden->fds[FD_CONTROL], SHUT_WR);
	if (warden->fds[FD_AGENT] >= 0)
		poll(&(struct pollfd){ warden->fds[FD_AGENT], POLLIN, 0 }, 1, LEAVING_MS);
	warden_close_fd(warden, FD_AGENT);
	host->hold_end(false);
}

/* The notes come first, because the task's last phase may be among them. */
static void on_task_ended(struct task *task)
{
	see_agent_out(task->warden);
	read_notes(task->warden);
	record_end(task);
}

static void on_process_ended(evutil_socket_t fd, short what, void *argument)
{
	struct task *task = argument;

	if (!has_children(task)) {
		on_task_ended(task);
		return;
	}
	task->lingers = true;
	if (task->warden->lingering_count++ == 0)
		timer_start(task->warden->lingering, LINGERING_MS);
}

/* The kernel tells only of a cgroup that is empty, and the agent's never is. */
static void check_lingering(evutil_socket_t fd, short what, void *argument)
{
	struct warden *warden = argument;

	for (uint32_t i = 0; i < warden->task_count; i++) {
		struct task *task = &warden->tasks[i];

		if (task->lingers && !has_children(task)) {
			task->lingers = false;
			warden->lingering_count--;
			on_task_ended(task);
		}
	}
	if (warden->lingering_count)
		timer_start(warden->lingering, LINGERING_MS);
}

static void watch_task(struct warden *warden, struct task *task)
{
	struct ending ending;
	int fd;

	task->pid = warden->plan->host->task_pid(task->exit.rank);
	fd = (int)syscall(SYS_pidfd_open, task->pid, 0);
	if (fd < 0 && errno == ESRCH) {
		record_end(task);
		return;
	}
	if (warden->plan->waits_for_children)
		task->cgroup_procs = cgroup_find_procs(task->pid);
	if (fd >= 0)
		task->watch = event_new(warden->worker.events, fd, EV_READ, on_process_ended, task);
	if (task->watch && event_add(task->watch, NULL) == 0)
		return;
	ending = ending_of("dconn needs Linux 5.3 or later, and a descriptor for each task.",
			   "%s cannot watch its tasks (%s)", job_host(warden->plan->job),
			   strerror(errno));
	if (fd >= 0 && !task->watch)
		close(fd);
	warden_end_step(warden, &ending);
}

static void on_tasks_forked(struct warden *warden)
{
	if (warden->watching)
		return;
	warden->watching = true;
	warden_close_fd(warden, FD_JOB);
	warden_close_fd(warden, FD_CONTROL_AGENT);
	warden_close_fd(warden, FD_LOG_AGENT);
	warden_close_fd(warden, FD_VOUCHER_AGENT);
	for (uint32_t i = 0; i < warden->task_count; i++)
		watch_task(warden, &warden->tasks[i]);
}

/* A lost rank is news even if its task goes on, as when a script started it. */
static void on_phase(struct warden *warden, const struct note *note)
{
	uint32_t index = rank_list_find(job_local_ranks(warden->plan->job), note->rank);

	if (index == warden->task_count || note->phase >= RANK_PHASES)
		return;
	warden->tasks[index].exit.phase = note->phase;
	warden->used_pmix = true;
	warden->head_is_up_to_date = false;
	if (note->phase == RANK_LOST)
		add_to_batch(warden, &warden->tasks[index]);
}

/* The first such note is sent before any code of the user's can reach the socket. */
static void on_agent_starts(struct warden *warden, pid_t sender)
{
	if (warden->agent_pid)
		return;
	warden->agent_pid = sender;
	warden->fds[FD_AGENT] = (int)syscall(SYS_pidfd_open, sender, 0);
}

static void read_notes(struct warden *warden)
{
	struct note note;
	pid_t sender;

	while (note_receive_from(warden->fds[FD_CONTROL], &note, &sender) == RECEIVED) {
		if (note.kind == NOTE_TASKS_FORKED)
			on_tasks_forked(warden);
		else if (note.kind == NOTE_AGENT_STARTS)
			on_agent_starts(warden, sender);
		else if (note.kind == NOTE_VOUCHER_WANTED)
			warden_send_voucher(warden);
		else if (note.kind == NOTE_PHASE)
			on_phase(warden, &note);
		else if (note.kind == NOTE_HEAD_TOLD)
			warden->head_is_up_to_date = true;
		else if (note.kind == NOTE_END)
			warden_end_step(warden, &note.ending);
	}
}

static void on_log(evutil_socket_t fd, short what, void *argument)
{
	struct warden *warden = argument;

	if (!last_words_read(&warden->last_words, fd))
		event_del(warden->log);
}

static struct ending blame_agent(const char *host, const char *words)
{
	if (text_begins_with(words, AGENT_REFUSAL))
		return ending_of(
			"Install one release of dconn everywhere, and run dconn check there.",
			"the agent on %s will not start (%s)", host, words + strlen(AGENT_REFUSAL));
	return ending_of("Did that node, or the step, run out of memory?",
			 "the agent on %s died (it failed, or was killed%s%s)", host,
			 words[0] ? "; its last words: " : "", words);
}

static void announce_death(evutil_socket_t fd, short what, void *argument)
{
	struct warden *warden = argument;
	struct ending ending;
	const char *words;

	if (!some_task_runs(warden))
		return;
	last_words_read(&warden->last_words, warden->fds[FD_LOG]);
	words = last_words_line(&warden->last_words);
	ending = blame_agent(job_host(warden->plan->job), words);
	warden_end_step(warden, &ending);
}

/* If the launcher is killing the step, the tasks will have followed in a moment. */
static void on_agent_gone(struct warden *warden)
{
	event_del(warden->control);
	event_del(warden->control_writable);
	warden->agent_gone = true;
	if (warden->plan->host->was_signalled() || warden->lingering_count)
		timer_start(warden->death, LAST_WORD_MS);
	else
		announce_death(-1, 0, warden);
	warden_close_fd(warden, FD_DOOR_AGENT);
	clean_up_if_over(warden);
}

static void on_control(evutil_socket_t fd, short what, void *argument)
{
	struct pollfd closed = { fd, POLLRDHUP, 0 };
	bool gone = poll(&closed, 1, 0) == 1;

	read_notes(argument);
	if (gone)
		on_agent_gone(argument);
}

bool watch_prepare(struct warden *warden)
{
	struct rank_list local = job_local_ranks(warden->plan->job);
	struct event_base *events = warden->worker.events;
	int fd = warden->fds[FD_CONTROL];

	warden->tasks = calloc(local.count, sizeof(*warden->tasks));
	warden->control = event_new(events, fd, EV_READ | EV_PERSIST, on_control, warden);
	warden->control_writable = event_new(events, fd, EV_WRITE, tell_agent, warden);
	warden->batch = evtimer_new(events, on_batch, warden);
	warden->death = evtimer_new(events, announce_death, warden);
	warden->lingering = evtimer_new(events, check_lingering, warden);
	warden->log = event_new(events, warden->fds[FD_LOG], EV_READ | EV_PERSIST, on_log, warden);
	if (!warden->tasks || !warden->control || !warden->control_writable || !warden->batch ||
	    !warden->death || !warden->lingering || !warden->log)
		return false;
	warden->task_count = local.count;
	for (uint32_t i = 0; i < local.count; i++)
		warden->tasks[i] = (struct task){ warden, .exit = { .rank = local.ranks[i],
								    .status = NO_STATUS } };
	return event_add(warden->control, NULL) == 0 && event_add(warden->log, NULL) == 0;
}

void watch_free(struct warden *warden)
{
	for (uint32_t i = 0; i < warden->task_count; i++)
		stop_watching(&warden->tasks[i]);
	free(warden->tasks);
	event_discard(warden->control);
	event_discard(warden->control_writable);
	event_discard(warden->batch);
	event_discard(warden->death);
	event_discard(warden->lingering);
	event_discard(warden->log);
}
