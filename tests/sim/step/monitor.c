#include "step/monitor.h"

#include <signal.h>

#include "agent/control/control.h"
#include "arena.h"
#include "network/link.h"
#include "random.h"
#include "record.h"
#include "step/launcher.h"
#include "step/oracle.h"
#include "step/tcp.h"
#include "util/clock.h"
#include "util/text.h"

/* Between two looks at whether the reporter has finished. */
#define CLOSING_POLL (10 * MILLISECOND)

static struct monitor {
	struct host *host;
	struct node node;
	struct monitor_plan plan;
	struct reporter reporter;
	struct event *batch;
	uint64_t untold, reaped; /* ranks */
	sim_time stayed;         /* since the last task ended */
	bool is_urgent, is_finished;
} monitors[MOST_HOSTS];

static struct rank_exit exits[MOST_RANKS];

/* The one whose code runs. */
static struct monitor *current(void)
{
	return &monitors[running_node->id];
}

static bool was_signalled(void)
{
	return current()->host->is_signalled;
}

static bool kill_step(void)
{
	const struct monitor *monitor = current();

	if (monitor->host->is_isolated)
		return false;
	oracle_on_monitor_kill(monitor->host, monitor->reporter.is_decided);
	launcher_signal(SIGKILL);
	return true;
}

static struct writer take_exits(struct monitor *monitor)
{
	struct writer facts = { 0 };

	FOR_EACH_RANK(rank)
		if (rank_is_in(rank, monitor->untold))
			fact_write(&(struct fact){ FACT_EXIT, .exit = exits[rank->number] },
				   &facts);
	monitor->untold = 0;
	monitor->is_urgent = false;
	evtimer_del(monitor->batch);
	return facts;
}

static void tell_exits(evutil_socket_t fd, short what, void *argument)
{
	struct monitor *monitor = argument;
	struct writer facts = take_exits(monitor);

	reporter_send(&monitor->reporter, &facts);
}

static void add_to_batch(struct monitor *monitor, struct rank_exit *exit)
{
	monitor->untold |= RANK_BIT(exit->rank);
	exit->signalled = was_signalled();
	if ((exit->phase != RANK_FINALIZED || exit->status) && !monitor->is_urgent) {
		monitor->is_urgent = true;
		timer_start(monitor->batch, LIMIT_FAILED_EXIT_MS);
	} else if (!evtimer_pending(monitor->batch, NULL)) {
		timer_start(monitor->batch, LIMIT_CLEAN_EXIT_MS);
	}
}

static void take_note(void *argument)
{
	const struct note *note = argument;
	struct monitor *monitor = current();

	if (note->kind == NOTE_JOINED) {
		monitor->reporter.is_known = true;
	} else if (note->kind == NOTE_PHASE) {
		exits[note->exit.rank].phase = note->exit.phase;
		if (note->exit.phase == RANK_LOST && monitor->reaped != monitor->host->ranks)
			add_to_batch(monitor, &exits[note->exit.rank]);
	} else if (note->kind == NOTE_HANDOVER) {
		reporter_on_handover(&monitor->reporter, &note->handover);
	} else if (note->kind != NOTE_SETTLED) {
		reporter_fault(&monitor->reporter, &note->ending, note->kind == NOTE_DECIDED);
	}
}

static void post_note(struct process *to, void (*take)(void *note), const struct note *note)
{
	process_post(to, take, memcpy(arena_allocate(1, sizeof(*note)), note, sizeof(*note)), 0);
}

void monitor_on_note(struct agent *agent, const struct note *note)
{
	if (note->kind == NOTE_FAULT)
		oracle_on_giving_up(host_of(agent));
	post_note(&host_of(agent)->monitor_process, take_note, note);
}

static void end_agent(struct host *host)
{
	if (!node_is_alive(host->agent_process.node))
		return;
	TRACE("the agent of n%u ends", host->id);
	process_end(&host->agent_process, LIFE_KILLED);
	tcp_close_all(&host->agent_process);
	links_abandon(host->agent_process.node);
}

static void close_when_done(void *argument)
{
	struct monitor *monitor = argument;
	struct host *host = monitor->host;

	if (reporter_is_busy(&monitor->reporter) &&
	    (monitor->stayed += CLOSING_POLL) <
		    reporter_limit_ms(&monitor->reporter) * MILLISECOND) {
		process_post(&host->monitor_process, close_when_done, monitor, CLOSING_POLL);
		return;
	}
	reporter_close(&monitor->reporter);
	process_end(&host->monitor_process, LIFE_KILLED);
}

static void tell_agent(void *argument)
{
	const struct note *note = argument;

	control_on_task_ended(&cluster.ranks[note->exit.rank].host->agent, note->exit);
}

static void finish(void *argument)
{
	struct monitor *monitor = argument;
	struct host *host = monitor->host;
	struct writer facts;

	if (monitor->is_finished)
		return;
	monitor->is_finished = true;
	end_agent(host);
	oracle_on_exit(host);
	facts = take_exits(monitor);
	reporter_finish(&monitor->reporter, host->agent.handover_fd, &facts);
	if (!host->is_isolated)
		launcher_on_host_done();
	reporter_retry_if_refused(&monitor->reporter);
	close_when_done(monitor);
}

static void exit_agent(void *argument)
{
	struct monitor *monitor = argument;

	end_agent(monitor->host);
	process_post(&monitor->host->monitor_process, finish, monitor, 0);
}

/* Not at once, since its loop would run on to the end of this turn. */
static void on_agent_left(void *monitor)
{
	run_later(exit_agent, monitor, 0);
}

static void let_agent_leave(void *argument)
{
	struct monitor *monitor = argument;

	control_leave(&monitor->host->agent, on_agent_left, monitor);
}

/* Slurm's kill may come first. The ranks that finalized must lose nothing by that. */
static void reap(void *argument)
{
	const struct note *note = argument;
	struct rank_exit *exit = &exits[note->exit.rank];
	struct monitor *monitor = current();
	struct host *host = monitor->host;

	exit->status = note->exit.status;
	exit->task_runs = false;
	add_to_batch(monitor, exit);
	monitor->reaped |= RANK_BIT(exit->rank);
	if (monitor->reaped != host->ranks) {
		post_note(&host->agent_process, tell_agent, &(struct note){ .exit = *exit });
		return;
	}
	evtimer_del(monitor->batch);
	if (exit->phase == RANK_FINALIZED && random_one_in(4)) {
		finish(monitor);
		return;
	}
	process_post(&host->agent_process, let_agent_leave, monitor, 0);
	process_post(&host->monitor_process, finish, monitor, LIMIT_AGENT_EXIT_MS * MILLISECOND);
}

void monitor_end_task(struct rank *rank, int status)
{
	if (rank->has_ended)
		return;
	TRACE("rank %u on n%u ends with %#x", rank->number, rank->host->id, (unsigned)status);
	rank->has_ended = true;
	post_note(&rank->host->monitor_process, reap,
		  &(struct note){ .exit = { rank->number, .status = status } });
}

void monitor_kill_tasks(struct host *host, int signal_number)
{
	FOR_EACH_RANK(rank)
		if (rank->host == host)
			monitor_end_task(rank, signal_number);
}

void monitor_signal_tasks(struct host *host, int signal_number)
{
	host->is_signalled = true;
	monitor_kill_tasks(host, signal_number);
}

static void on_agent_gone(void *argument)
{
	struct monitor *monitor = argument;
	const struct ending ending = ending_of("", "the agent on n%u died", monitor->host->id);

	if (!cluster_have_ended(monitor->host->ranks))
		reporter_fault(&monitor->reporter, &ending, false);
}

/* A step may have gone on without the node. Its ranks then fail for want of their server. */
static void fail_tasks(void *host)
{
	monitor_kill_tasks(host, SIGPIPE);
}

void monitor_kill_agent(struct host *host)
{
	end_agent(host);
	process_post(&host->monitor_process, on_agent_gone, &monitors[host->id], 0);
	if (cluster.goes_on)
		run_later(fail_tasks, host, 2 * cluster.lost_after);
}

void monitor_start(struct host *host)
{
	static const struct monitor_host launcher = { .was_signalled = was_signalled,
						      .kill_step = kill_step };
	struct monitor *monitor = &monitors[host->id];
	char name[sizeof(host->monitor_process.name)];

	*monitor = (struct monitor){ host,
				     { .id = host->id },
				     .plan = { &launcher, .job = &host->agent.job } };
	text_format(name, sizeof(name), "n%u's monitor", host->id);
	process_start(&host->monitor_process, &monitor->node, name, NULL);
	monitor->batch = evtimer_new(host->monitor_process.events, tell_exits, monitor);
	reporter_open(&monitor->reporter, &monitor->plan, host->monitor_process.events,
		      &simulated_tcp);
	FOR_EACH_RANK(rank)
		if (rank->host == host)
			exits[rank->number] = (struct rank_exit){ rank->number, .status = NO_STATUS,
								  .task_runs = true };
}
