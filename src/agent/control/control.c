#include "agent/control/control.h"

#include <signal.h>

#include "agent/coll/fence.h"
#include "agent/core/losses.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/core/uplink.h"
#include "agent/core/waits.h"
#include "agent/data/kvs.h"

struct flush {
	struct agent *agent;
	dconn_done_fn *done;
	void *context;
};

void control_init(struct agent *agent)
{
	report_init(agent);
	mesh_init(agent);
	uplink_init(agent);
	ranks_init(agent);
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

/* By now we have joined, and what was sent to the head before has been written. */
static void flush_peers(void *argument)
{
	struct flush *flush = argument;
	struct dconn *dc = mesh_if_open(flush->agent);
	const dconn_status status =
		dc ? dconn_flush(dc, LIMIT_FINALIZE_MS, flush->done, flush->context)
		   : DCONN_EUNREACH;

	if (status != DCONN_OK)
		flush->done(flush->context, status);
	free(flush);
}

void control_flush(struct agent *agent, dconn_done_fn *done, void *context)
{
	report_timings(agent, mesh_if_open(agent));
	mesh_defer(agent, flush_peers, NEW(struct flush, agent, done, context));
}

void control_on_task_ended(struct agent *agent, struct rank_exit exit)
{
	ranks_on_task_ended(agent, exit.rank);
	dmodex_on_local_change(agent, exit.rank);
	takeover_on_exit(agent, exit);
}

void control_on_ping(struct agent *agent, struct rpc_sender from, struct reader *body)
{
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
}

void control_on_kill(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	agent->host->signal_tasks(agent, read_u32(body) == SIGTERM ? SIGTERM : SIGKILL);
}
