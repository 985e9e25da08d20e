#include "monitor/watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/limits.h"
#include "job/dirs.h"
#include "job/local.h"
#include "monitor/cgroup.h"
#include "monitor/clients.h"
#include "monitor/invitations.h"
#include "monitor/remover.h"
#include "monitor/unread_pmi.h"
#include "util/clock.h"
#include "util/process.h"
#include "util/text.h"

static void read_notes(struct monitor *monitor);

static struct writer take_exits(struct monitor *monitor)
{
	const bool is_last = monitor->ended_count == monitor->task_count;
	struct writer facts = { 0 };

	for (uint32_t i = 0; i < monitor->task_count; i++) {
		struct task *task = &monitor->tasks[i];

		if (!task->untold_head || (task->is_unsettled && !is_last && !monitor->agent_gone))
			continue;
		task->exit.age_ms = (uint32_t)(clock_ms() - task->exit_ms);
		fact_write(&(struct fact){ FACT_EXIT, .exit = task->exit }, &facts);
		task->untold_head = false;
	}
	monitor->batch_urgent = false;
	evtimer_del(monitor->batch);
	return facts;
}

static void tell_exits(evutil_socket_t fd, short what, void *argument)
{
	struct monitor *monitor = argument;
	struct writer facts = take_exits(monitor);

	if (facts.buffer)
		reporter_send(&monitor->reporter, &facts);
}

/* A rank that ended well is seldom missed, and its node soon ends. */
static void add_to_batch(struct monitor *monitor, struct task *task)
{
	if (!task->is_unsettled) {
		task->exit_ms = clock_ms();
		task->exit.signalled = monitor->plan->host->was_signalled();
	}
	task->untold_head = true;
	task->is_unsettled = false;
	if ((task->exit.phase != RANK_FINALIZED || task->exit.status) && !monitor->batch_urgent) {
		monitor->batch_urgent = true;
		timer_start(monitor->batch, LIMIT_FAILED_EXIT_MS);
	} else if (!evtimer_pending(monitor->batch, NULL)) {
		timer_start(monitor->batch, LIMIT_CLEAN_EXIT_MS);
	}
}

/* Never blocks: the agent may be stopped. */
static void tell_agent(evutil_socket_t fd, short what, void *argument)
{
	struct monitor *monitor = argument;

	for (uint32_t i = 0; i < monitor->task_count && !monitor->agent_gone; i++) {
		struct task *task = &monitor->tasks[i];

		if (!task->untold_agent)
			continue;
		if (!note_send(monitor->fds[FD_CONTROL],
			       &(struct note){ .kind = NOTE_TASK_ENDED, .exit = task->exit })) {
			if (errno == EAGAIN)
				event_add(monitor->control_writable, NULL);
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
	for (int tries = 0; tries < LIMIT_STATUS_MS; tries++) {
		if (task->monitor->plan->host->task_status(task->exit.rank, &status))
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

void watch_remove_dirs(const struct monitor *monitor)
{
	const struct job *job = monitor->plan->job;

	invitations_remove_socket(monitor);
	dir_remove(job->server_dir, monitor->plan->uid);
	dir_release(job->scratch_dir, monitor->plan->uid, job->auth.node);
}

/* Now, and not only on closing: the launcher may report the step as over before that. */
static void clean_up_if_over(const struct monitor *monitor)
{
	if (monitor->agent_gone && monitor->ended_count == monitor->task_count)
		watch_remove_dirs(monitor);
}

static void on_last_task_ended(struct monitor *monitor)
{
	struct writer exits = take_exits(monitor);

	shutdown(monitor->fds[FD_CONTROL], SHUT_WR);
	clean_up_if_over(monitor);
	recorder_ask(&monitor->recorder);
	unread_pmi_send(monitor);
	reporter_finish(&monitor->reporter, monitor->fds[FD_HANDOVER], &exits);
}

static void record_end(struct task *task)
{
	struct monitor *monitor = task->monitor;

	stop_watching(task);
	task->exit.status = status_of(task);
	task->exit.task_runs = false;
	task->untold_agent = true;
	add_to_batch(monitor, task);
	task->is_unsettled = task->exit.phase == RANK_ACTIVE && task->exit.status != NO_STATUS &&
			     WIFEXITED(task->exit.status);
	if (++monitor->ended_count < monitor->task_count)
		tell_agent(-1, 0, monitor);
	else
		on_last_task_ended(monitor);
}

/* The agent is in the cgroup of the task that started it, and must not wait for itself. */
static bool has_children(const struct task *task)
{
	return task->cgroup_procs &&
	       cgroup_has_others(task->cgroup_procs, task->monitor->agent_pid);
}

static bool some_task_runs(const struct monitor *monitor)
{
	for (uint32_t i = 0; i < monitor->task_count; i++) {
		const struct event *watch = monitor->tasks[i].watch;

		if (watch && poll(&(struct pollfd){ event_get_fd(watch), POLLIN, 0 }, 1, 0) == 0)
			return true;
		if (has_children(&monitor->tasks[i]))
			return true;
	}
	return false;
}

/*
 * The agent gets to leave before the launcher kills it, also if it was stopped. It then reads the
 * ranks' last words, hands over, and removes their files. And Slurm sleeps for a second
 * if the step's cgroup is not empty right after its kill. The hold must be short whatever the agent
 * does, so nothing of its is read meanwhile.
 */
static void let_agent_exit_first(struct monitor *monitor)
{
	const struct monitor_host *host = monitor->plan->host;

	if (monitor->agent_gone || some_task_runs(monitor))
		return;
	if (host->hold_end)
		host->hold_end(true);
	shutdown(monitor->fds[FD_CONTROL], SHUT_WR);
	if (monitor->fds[FD_AGENT] >= 0) {
		syscall(SYS_pidfd_send_signal, monitor->fds[FD_AGENT], SIGCONT, NULL, 0);
		poll(&(struct pollfd){ monitor->fds[FD_AGENT], POLLIN, 0 }, 1, LIMIT_AGENT_EXIT_MS);
	}
	monitor_close_fd(monitor, FD_AGENT);
	if (host->hold_end)
		host->hold_end(false);
}

/* The notes come first, because the task's last phase may be among them. */
static void on_task_ended(struct task *task)
{
	let_agent_exit_first(task->monitor);
	read_notes(task->monitor);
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
	if (task->monitor->lingering_count++ == 0)
		timer_start(task->monitor->lingering, LIMIT_CHILDREN_MS);
}

/* The kernel tells only of a cgroup that is empty, and the agent's never is. */
static void check_lingering(evutil_socket_t fd, short what, void *argument)
{
	struct monitor *monitor = argument;

	for (uint32_t i = 0; i < monitor->task_count; i++) {
		struct task *task = &monitor->tasks[i];

		if (task->lingers && !has_children(task)) {
			task->lingers = false;
			monitor->lingering_count--;
			on_task_ended(task);
		}
	}
	if (monitor->lingering_count)
		timer_start(monitor->lingering, LIMIT_CHILDREN_MS);
}

static void watch_task(struct monitor *monitor, struct task *task)
{
	struct ending ending;
	int fd;

	task->pid = monitor->plan->host->task_pid(task->exit.rank);
	fd = (int)syscall(SYS_pidfd_open, task->pid, 0);
	if (fd < 0 && errno == ESRCH) {
		record_end(task);
		return;
	}
	if (monitor->plan->waits_for_children)
		task->cgroup_procs = cgroup_find_procs(task->pid);
	if (fd >= 0)
		task->watch =
			event_new(monitor->worker.events, fd, EV_READ, on_process_ended, task);
	if (task->watch && event_add(task->watch, NULL) == 0)
		return;
	ending = ending_of("dconn needs Linux 5.3 or later, and a descriptor for each task.",
			   "%s cannot watch its tasks (%s)", job_host(monitor->plan->job),
			   strerror(errno));
	if (fd >= 0 && !task->watch)
		close(fd);
	reporter_fault(&monitor->reporter, &ending, false);
}

static void on_tasks_forked(struct monitor *monitor)
{
	if (monitor->watching)
		return;
	monitor->watching = true;
	monitor_close_fd(monitor, FD_JOB);
	monitor_close_fd(monitor, FD_CONTROL_AGENT);
	monitor_close_fd(monitor, FD_LOG_AGENT);
	monitor_close_fd(monitor, FD_CREDENTIAL_AGENT);
	for (uint32_t i = 0; i < monitor->task_count; i++)
		watch_task(monitor, &monitor->tasks[i]);
}

/* A lost rank is news even if its task goes on, as when a script started it. */
static void on_phase(struct monitor *monitor, const struct note *note)
{
	const uint32_t index = rank_list_find(job_local_ranks(monitor->plan->job), note->exit.rank);
	struct task *task = &monitor->tasks[index];

	if (index == monitor->task_count || note->exit.phase >= RANK_PHASES)
		return;
	monitor->recorder.has_local_client = true;
	if (note->kind == NOTE_PHASE)
		task->exit.phase = note->exit.phase;
	if ((task->exit.phase == RANK_LOST && !task->was_lost) ||
	    (task->is_unsettled && task->untold_head))
		add_to_batch(monitor, task);
	task->was_lost |= task->exit.phase == RANK_LOST;
}

/* The first such note is sent before any code of the user's can reach the socket. */
static void on_agent_starts(struct monitor *monitor, pid_t sender)
{
	if (monitor->agent_pid)
		return;
	monitor->agent_pid = sender;
	remover_note_agent(monitor);
	monitor->fds[FD_AGENT] = (int)syscall(SYS_pidfd_open, sender, 0);
}

static void on_agent_joined(struct monitor *monitor)
{
	monitor->reporter.is_known = true;
	recorder_ask(&monitor->recorder);
}

/* For an agent that joins late. */
static void send_credential(struct monitor *monitor)
{
	const struct bytes credential = reporter_credential(&monitor->reporter);

	send(monitor->fds[FD_CREDENTIAL], credential.data, credential.size,
	     MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* A NOTE_PMI_SOCKET needs nothing more. */
static bool receive_note(struct monitor *monitor, struct note *note, pid_t *sender)
{
	int fd = -1;
	const enum receipt receipt = note_receive_from(monitor->fds[FD_CONTROL], note, sender,
						       monitor->refuses_sockets ? NULL : &fd);

	if (fd >= 0)
		unread_pmi_keep(monitor, note->exit.rank, fd);
	return receipt == RECEIVED;
}

static void read_notes(struct monitor *monitor)
{
	struct note note;
	pid_t sender;

	while (receive_note(monitor, &note, &sender)) {
		if (note.kind == NOTE_TASKS_FORKED)
			on_tasks_forked(monitor);
		else if (note.kind == NOTE_AGENT_STARTS)
			on_agent_starts(monitor, sender);
		else if (note.kind == NOTE_CREDENTIAL_WANTED)
			send_credential(monitor);
		else if (note.kind == NOTE_PHASE || note.kind == NOTE_SETTLED)
			on_phase(monitor, &note);
		else if (note.kind == NOTE_HANDOVER)
			reporter_on_handover(&monitor->reporter, &note.handover);
		else if (note.kind == NOTE_WATCH_CLIENT)
			clients_watch(monitor, note.exit.rank, note.client);
		else if (note.kind == NOTE_JOINED)
			on_agent_joined(monitor);
		else if ((note.kind == NOTE_FAULT || note.kind == NOTE_DECIDED) &&
			 note.ending.status)
			reporter_fault(&monitor->reporter, &note.ending, note.kind == NOTE_DECIDED);
	}
}

static void on_log(evutil_socket_t fd, short what, void *argument)
{
	struct monitor *monitor = argument;

	if (!agent_log_read(&monitor->agent_log, fd))
		event_del(monitor->log);
}

static struct ending cause_agent(const char *host, const char *words)
{
	if (text_begins_with(words, AGENT_REFUSAL))
		return ending_of("Install dconn there again, and run dconn check.",
				 "the agent on %s will not start (%s)", host,
				 words + strlen(AGENT_REFUSAL));
	return ending_of("Did that node, or the step, run out of memory?",
			 "the agent on %s died (it failed, or was killed%s%s)", host,
			 words[0] ? "; its last words: " : "", words);
}

static void announce_death(evutil_socket_t fd, short what, void *argument)
{
	struct monitor *monitor = argument;
	struct ending ending;

	if (!some_task_runs(monitor))
		return;
	ending = cause_agent(job_host(monitor->plan->job), monitor->agent_log.last);
	reporter_fault(&monitor->reporter, &ending, false);
}

/* Tasks that wait for a failed agent exit now, so the step is not over before the user is told. */
static void release_tasks(struct reporter *reporter)
{
	struct monitor *monitor = CONTAINER_OF(reporter, struct monitor, reporter);

	if (monitor->agent_gone && !reporter->is_fault_open)
		monitor_close_fd(monitor, FD_CHECK_IN_AGENT);
}

/* If the launcher is killing the step, the tasks will have followed in a moment. */
static void on_agent_gone(struct monitor *monitor)
{
	event_del(monitor->control);
	event_del(monitor->control_writable);
	monitor->agent_gone = true;
	unread_pmi_send(monitor);
	agent_log_drain(&monitor->agent_log, monitor->fds[FD_LOG]);
	if (!evtimer_pending(monitor->batch, NULL)) /* for exits that it would have settled */
		timer_start(monitor->batch, LIMIT_FAILED_EXIT_MS);
	if (monitor->plan->host->was_signalled() || monitor->lingering_count)
		timer_start(monitor->death, LIMIT_AGENT_DEATH_MS);
	else
		announce_death(-1, 0, monitor);
	release_tasks(&monitor->reporter);
	clean_up_if_over(monitor);
}

static void on_control(evutil_socket_t fd, short what, void *argument)
{
	struct pollfd closed = { fd, POLLRDHUP, 0 };
	bool gone = poll(&closed, 1, 0) == 1;

	read_notes(argument);
	if (gone)
		on_agent_gone(argument);
}

static void name_thread(evutil_socket_t fd, short what, void *argument)
{
	const struct monitor *monitor = argument;

	log_name_thread(job_host(monitor->plan->job));
}

bool watch_prepare(struct monitor *monitor)
{
	struct rank_list local = job_local_ranks(monitor->plan->job);
	struct event_base *events = monitor->worker.events;
	int fd = monitor->fds[FD_CONTROL];

	monitor->tasks = calloc(local.count, sizeof(*monitor->tasks));
	monitor->control = event_new(events, fd, EV_READ | EV_PERSIST, on_control, monitor);
	monitor->control_writable = event_new(events, fd, EV_WRITE, tell_agent, monitor);
	monitor->batch = evtimer_new(events, tell_exits, monitor);
	monitor->death = evtimer_new(events, announce_death, monitor);
	monitor->lingering = evtimer_new(events, check_lingering, monitor);
	monitor->log =
		event_new(events, monitor->fds[FD_LOG], EV_READ | EV_PERSIST, on_log, monitor);
	if (!monitor->tasks || !monitor->control || !monitor->control_writable || !monitor->batch ||
	    !monitor->death || !monitor->lingering || !monitor->log)
		return false;
	monitor->reporter.on_fault_settled = release_tasks;
	monitor->task_count = local.count;
	for (uint32_t i = 0; i < local.count; i++)
		monitor->tasks[i] = (struct task){
			monitor,
			.exit = { .rank = local.ranks[i], .status = NO_STATUS, .task_runs = true },
			.pmi_fd = -1
		};
	return event_base_once(events, -1, EV_TIMEOUT, name_thread, monitor, NULL) == 0 &&
	       event_add(monitor->control, NULL) == 0 && event_add(monitor->log, NULL) == 0;
}

/* If the launcher could not start them, other nodes would wait for these tasks for ever. */
static void report_unstarted_tasks(struct monitor *monitor)
{
	struct writer exits;

	if (monitor->watching || !monitor->task_count)
		return;
	for (uint32_t i = 0; i < monitor->task_count; i++) {
		monitor->tasks[i].exit.task_runs = false;
		add_to_batch(monitor, &monitor->tasks[i]);
	}
	exits = take_exits(monitor);
	reporter_send(&monitor->reporter, &exits);
}

void watch_free(struct monitor *monitor)
{
	report_unstarted_tasks(monitor);
	log_name_thread(job_host(monitor->plan->job));
	agent_log_drain(&monitor->agent_log, monitor->fds[FD_LOG]);
	log_name_thread(NULL);
	for (uint32_t i = 0; i < monitor->task_count; i++)
		stop_watching(&monitor->tasks[i]);
	unread_pmi_close(monitor);
	free(monitor->tasks);
	event_discard(monitor->control);
	event_discard(monitor->control_writable);
	event_discard(monitor->batch);
	event_discard(monitor->death);
	event_discard(monitor->lingering);
	event_discard(monitor->look);
	event_discard(monitor->log);
}
