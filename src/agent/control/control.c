#include "agent/control/control.h"

#include <signal.h>

#include "agent/coll/fence.h"
#include "agent/control/handover.h"
#include "agent/core/late_ranks.h"
#include "agent/core/losses.h"
#include "agent/core/other_steps.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/core/uplink.h"
#include "agent/data/kvs.h"

struct ended_task {
	struct agent *agent;
	struct rank_exit exit;
};

struct leaving {
	struct agent *agent;
	unsigned waited_ms;
	void (*done)(void *context);
	void *context;
};

void control_init(struct agent *agent)
{
	report_init(agent);
	mesh_init(agent);
	uplink_init(agent);
	other_steps_init(agent);
	ranks_init(agent);
	late_ranks_init(agent);
	losses_init(agent);
	waits_init(agent);
	kvs_init(agent);
	dmodex_init(agent);
	fences_init(agent);
	takeover_init(agent);
}

bool control_on_finalize(struct agent *agent, uint32_t rank)
{
	fences_report(agent);
	return ranks_on_disconnect(agent, rank, RANK_FINALIZED);
}

void control_on_connection_lost(struct agent *agent, uint32_t rank)
{
	fences_report(agent);
	ranks_on_disconnect(agent, rank, RANK_LOST);
}

void control_flush(struct agent *agent, void (*done)(void *context), void *context)
{
	report_timings(agent);
	handover_make(agent, false, done, context);
}

static void settle(void *argument)
{
	struct ended_task *task = argument;
	struct agent *agent = task->agent;

	if (task->exit.phase == RANK_ACTIVE)
		agent->host->tell_monitor(agent,
					  &(struct note){ NOTE_SETTLED, .exit = task->exit });
	task->exit.phase = ranks_state(agent, task->exit.rank).phase;
	dmodex_on_local_change(agent, task->exit.rank);
	takeover_on_exit(agent, task->exit);
	free(task);
}

/* If we were stopped, a rank may have given up on its finalize, which is still in its socket. */
void control_on_task_ended(struct agent *agent, struct rank_exit exit)
{
	ranks_on_task_ended(agent, exit.rank);
	agent_post(agent, settle, NEW(struct ended_task, agent, exit),
		   ranks_state(agent, exit.rank).phase == RANK_ACTIVE ? LIMIT_SETTLE_MS : 0);
}

static bool has_connected_rank(const struct agent *agent)
{
	const struct rank_list local = job_local_ranks(&agent->job);

	for (uint32_t i = 0; i < local.count; i++)
		if (ranks_state(agent, local.ranks[i]).phase == RANK_ACTIVE)
			return true;
	return false;
}

/* The ranks' last words, such as an abort, are read first. */
static void leave_when_settled(void *argument)
{
	struct leaving *leaving = argument;

	if (has_connected_rank(leaving->agent) && leaving->waited_ms < LIMIT_SETTLE_MS) {
		leaving->waited_ms += LIMIT_FULL_QUEUE_MS;
		agent_post(leaving->agent, leave_when_settled, leaving, LIMIT_FULL_QUEUE_MS);
		return;
	}
	report_timings(leaving->agent);
	handover_make(leaving->agent, true, leaving->done, leaving->context);
	free(leaving);
}

void control_leave(struct agent *agent, void (*done)(void *context), void *context)
{
	agent_post(agent, leave_when_settled, NEW(struct leaving, agent, 0, done, context), 0);
}

void control_on_node_gone(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const dconn_node node = read_below(body, agent->job.layout.node_count);

	if (!reader_done(body))
		return;
	if (mesh_if_open(agent))
		dconn_peer_gone(mesh_if_open(agent), node);
	dmodex_on_node_gone(agent, node);
}

void control_on_ping(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	if (!late_ranks_report(agent))
		rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_PING, NULL);
}

/* The ranks' events go first, so that one whose fence fails can know why. */
void control_on_loss(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	struct ending ending;
	struct fact loss;

	if (fact_read(&loss, &ending, body, &agent->job.layout) && loss.kind == FACT_LOSS) {
		losses_add(agent, loss.is_node, loss.subject);
		fences_on_losses(agent);
		dmodex_on_losses(agent);
	}
	rank_set_free(&loss.ranks);
}

void control_on_ending(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const struct ending ending = ending_read(body);

	report_log_ending(agent, &ending);
	report_timings(agent);
}

void control_on_kill(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	agent->host->signal_tasks(agent, read_u32(body) == SIGTERM ? SIGTERM : SIGKILL);
}
