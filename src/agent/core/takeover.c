#include "agent/core/takeover.h"

#include <signal.h>

#include <dconn/log.h>

#include "agent/core/mesh.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/core/uplink.h"
#include "errmgr/runner.h"
#include "util/clock.h"
#include "util/log.h"

#define CANDIDATES 3
/* Once the log is full, decisions wait for the head. */
#define LOG_CAPACITY 1024
/* So that a decision fits an entry. */
#define LONGEST_CAUSE 600
#define NO_PING UINT32_MAX

struct takeover {
	struct agent *agent;
	struct event *round; /* while a ping is unanswered */
	bool is_asking, has_ping;
	uint32_t unanswered_ms; /* counted in rounds, so a pause of our own adds one */
	struct writer lasting;  /* the facts that stay true: exits, and the fault */
	struct ending fault;    /* the first; its status is 0 until then */
	bool has_told_monitor;
	struct dconn_group *tree;

	/* A candidate's. */
	struct dconn_log *log;
	struct runner errors; /* while it leads */
};

static dconn_node self(const struct agent *agent)
{
	return agent->job.auth.node;
}

static bool has_candidates(const struct agent *agent)
{
	return agent->job.layout.node_count >= CANDIDATES && mesh_if_open(agent);
}

static bool head_is_silent(const struct agent *agent)
{
	return agent->takeover->is_asking &&
	       (agent->takeover->unanswered_ms >= LIMIT_TAKEOVER_MS(agent_lost_after_ms(agent)) ||
		uplink_state(agent) == UPLINK_DOWN);
}

static void tell_monitor(struct agent *agent, enum note_kind kind, const struct ending *ending)
{
	if (!agent->takeover->has_told_monitor)
		agent->host->tell_monitor(agent, &(struct note){ .kind = kind, .ending = *ending });
	agent->takeover->has_told_monitor = true;
}

/* The tree is that of a fence over all nodes, whose links are there. */
static bool neighbour(struct agent *agent, uint32_t index, dconn_node *node)
{
	struct takeover *takeover = agent->takeover;
	const uint32_t count = agent->job.layout.node_count;

	if (!takeover->tree) {
		dconn_node *all = must(calloc(count, sizeof(*all)));

		for (dconn_node i = 0; i < count; i++)
			all[i] = i;
		dconn_group_create(mesh_if_open(agent), "tree", sizeof("tree"), all, count,
				   &takeover->tree);
		free(all);
	}
	return takeover->tree && dconn_group_neighbour(takeover->tree, index, node);
}

static void send_to(struct agent *agent, dconn_node node, const char *topic, uint32_t subject,
		    struct bytes facts)
{
	struct writer body = { 0 };

	write_u32(&body, subject);
	write_raw(&body, facts.data, facts.size);
	rpc_notify(&agent->rpc, DIRECT_AGENT(node), topic, &body);
}

static void send_to_candidates(struct agent *agent, const char *topic, uint32_t subject,
			       struct bytes facts)
{
	for (dconn_node node = 0; node < CANDIDATES; node++)
		send_to(agent, node, topic, subject, facts);
}

static void send_up(struct agent *agent, dconn_node reporter, struct bytes facts)
{
	dconn_node node;

	if (self(agent) < CANDIDATES)
		send_to_candidates(agent, TOPIC_TO_LEADER, reporter, facts);
	for (uint32_t i = 0; self(agent) >= CANDIDATES && neighbour(agent, i, &node); i++)
		if (node < self(agent))
			send_to(agent, node, TOPIC_TO_LEADER, reporter, facts);
}

/* A ping, or a committed decision. Every node tells the head, which must know why ranks finish. */
void takeover_on_order(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const uint32_t pinged = read_u32(body);
	const struct bytes decision = body->rest;
	struct writer copy = { 0 };
	struct ending ending;
	struct fact fact;
	dconn_node node;

	if (body->failed || !has_candidates(agent))
		return;
	for (uint32_t i = 0; neighbour(agent, i, &node); i++)
		if (node > self(agent) && node >= CANDIDATES)
			send_to(agent, node, TOPIC_FROM_LEADER, pinged, decision);
	if (pinged == self(agent))
		send_up(agent, pinged, (struct bytes){ 0 });
	if (pinged != NO_PING)
		return;
	write_raw(&copy, decision.data, decision.size);
	rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_FACT, &copy);
	if (fact_read(&fact, &ending, body, &agent->job.layout) && fact.kind == FACT_FAULT) {
		report_log_ending(agent, &ending);
		if (agent->takeover->errors.errmgr)
			tell_monitor(agent, NOTE_DECIDED, &ending);
		else if (!agent->takeover->fault.status && self(agent) < CANDIDATES)
			agent->takeover->fault = ending; /* in case the leader fails now */
	} else if (!body->failed && fact.kind == FACT_LOSS && uplink_step_goes_on(agent)) {
		agent_receive(agent, &(struct rpc_message){ .topic = TOPIC_LOSS, .body = decision },
			      true);
	}
	rank_set_free(&fact.ranks);
}

/* libdconn's thread. Our ranks may finish before the other candidates' logs hear of the commit. */
static void on_commit(void *agent, uint64_t index, const void *data, size_t size)
{
	send_to_candidates(agent, TOPIC_FROM_LEADER, NO_PING, (struct bytes){ data, size });
}

static void perform(struct runner *runner, const struct action *action)
{
	struct takeover *takeover = CONTAINER_OF(runner, struct takeover, errors);
	struct ending ending = action->ending;
	struct writer entry = { 0 };

	if (action->kind == ACTION_PING)
		send_to_candidates(takeover->agent, TOPIC_FROM_LEADER, action->node,
				   (struct bytes){ 0 });
	if (action->kind != ACTION_LOSE && action->kind != ACTION_END)
		return;
	ending.cause[LONGEST_CAUSE] = '\0';
	fact_write(&(struct fact){ action->kind == ACTION_LOSE ? FACT_LOSS : FACT_FAULT,
				   .subject = action->id, .is_node = action->is_node,
				   .ending = &ending },
		   &entry);
	dconn_log_append(takeover->log, must_write(&entry).data, must_write(&entry).size, NULL,
			 NULL);
	writer_free(&entry);
}

/* A new leader starts afresh. The reports come again, and a decision does no harm twice. */
static void follow_leader(void *argument)
{
	struct agent *agent = argument;
	struct runner *errors = &agent->takeover->errors;

	runner_stop(errors);
	if (dconn_log_leader(agent->takeover->log) != self(agent))
		return;
	log_warn("the head does not answer, so this node decides for step %s",
		 agent->job.step_name);
	errors->plan = (struct errmgr_plan){ &agent->job.layout, agent->job.step_name,
					     .goes_on = uplink_step_goes_on(agent) };
	errors->perform = perform;
	runner_start(errors, agent->events);
	for (dconn_node node = 0; node < agent->job.layout.node_count; node++)
		errmgr_handle(errors->errmgr, &(struct fact){ FACT_READY, .node = node }, 1);
}

static void on_leader(void *agent, dconn_node leader)
{
	agent_post(agent, follow_leader, agent, 0);
}

static void stand_for_election(struct agent *agent)
{
	static const dconn_node candidates[CANDIDATES] = { 0, 1, 2 };
	struct takeover *takeover = agent->takeover;

	if (!takeover->log)
		dconn_log_create(mesh_if_open(agent), "errmgr", sizeof("errmgr"), candidates,
				 CANDIDATES, LOG_CAPACITY, on_leader, on_commit, agent,
				 &takeover->log);
	if (takeover->log)
		dconn_log_start(takeover->log, LIMIT_ELECTION_MS);
}

static void on_pong(void *context, enum rpc_status status, struct reader *body)
{
	struct takeover *takeover = context;

	takeover->has_ping = false;
	if (status != RPC_OK)
		return;
	takeover->is_asking = false;
	takeover->unanswered_ms = 0;
	evtimer_del(takeover->round);
	if (takeover->log)
		dconn_log_stop(takeover->log);
	runner_stop(&takeover->errors);
}

static void ask_head(struct agent *agent)
{
	struct takeover *takeover = agent->takeover;

	if (!takeover->has_ping)
		rpc_call(&agent->rpc, OWN_HEAD, TOPIC_PING, NULL, 0, on_pong, takeover);
	takeover->is_asking = takeover->has_ping = true;
	if (!evtimer_pending(takeover->round, NULL))
		timer_start(takeover->round, LIMIT_ROUND_MS(agent_lost_after_ms(agent)));
}

/* A candidate takes reports from its subtree to the other candidates, and takes those of theirs. */
void takeover_on_report(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const dconn_node reporter = read_below(body, agent->job.layout.node_count);
	struct runner *errors = &agent->takeover->errors;

	if (body->failed || !has_candidates(agent))
		return;
	if (self(agent) >= CANDIDATES || from.address.node >= CANDIDATES) {
		send_up(agent, reporter, body->rest);
		return;
	}
	ask_head(agent);
	if (errors->errmgr) {
		runner_tell(errors, &(struct fact){ FACT_ALIVE, .node = reporter });
		runner_read(errors, reporter, body);
	}
}

static void report_to_leader(struct agent *agent, const struct fact *fact, struct bytes more)
{
	struct writer facts = { 0 };

	fact_write(fact, &facts);
	write_raw(&facts, more.data, more.size);
	send_up(agent, self(agent), must_write(&facts));
	writer_free(&facts);
}

static void on_round(evutil_socket_t fd, short what, void *argument)
{
	struct agent *agent = argument;
	struct takeover *takeover = agent->takeover;

	takeover->unanswered_ms += LIMIT_ROUND_MS(agent_lost_after_ms(agent));
	ask_head(agent);
	if (takeover->fault.status && takeover->unanswered_ms >= agent_lost_after_ms(agent))
		tell_monitor(agent, NOTE_FAULT, &takeover->fault);
	if (!head_is_silent(agent) || !has_candidates(agent))
		return;
	if (self(agent) < CANDIDATES)
		stand_for_election(agent);
	report_to_leader(agent, &(struct fact){ FACT_PROGRESS, .progress = ranks_progress(agent) },
			 must_write(&takeover->lasting));
}

void takeover_on_fault(struct agent *agent, const struct ending *ending)
{
	const struct fact fact = { FACT_FAULT, .ending = ending };

	report_fact(agent, &fact); /* also a second one, which may outrank an abort with 0 */
	if (agent->takeover->fault.status)
		return;
	agent->takeover->fault = *ending;
	if (uplink_state(agent) == UPLINK_JOINING) {
		tell_monitor(agent, NOTE_FAULT, ending);
		return;
	}
	report_log_ending(agent, ending);
	fact_write(&fact, &agent->takeover->lasting);
	ask_head(agent);
}

/* The monitor tells the head. */
void takeover_on_exit(struct agent *agent, struct rank_exit exit)
{
	if (exit.phase != RANK_ACTIVE && exit.phase != RANK_LOST)
		return;
	fact_write(&(struct fact){ FACT_EXIT, .exit = exit }, &agent->takeover->lasting);
	ask_head(agent);
}

/* If the step goes on, the others may have gone on without us, so we end only our own tasks. */
static void give_up_alone(struct agent *agent)
{
	const struct ending failure = uplink_failure(agent);

	if (uplink_step_goes_on(agent))
		agent->host->signal_tasks(agent, SIGKILL);
	else
		tell_monitor(agent, NOTE_FAULT, &failure);
}

void takeover_on_silence(struct agent *agent, dconn_node node, uint32_t silent_ms, bool is_in_fence)
{
	const uint32_t limit_ms = agent_lost_after_ms(agent);
	const struct fact fact = { FACT_SILENCE, .subject = node, .silent_ms = silent_ms,
				   .limit_ms = limit_ms };

	if (uplink_state(agent) != UPLINK_DOWN)
		report_fact(agent, &fact);
	else if (silent_ms >= LIMIT_ALONE_MS(limit_ms))
		give_up_alone(agent);
	ask_head(agent);
	if (head_is_silent(agent) && has_candidates(agent) && is_in_fence &&
	    dconn_peer_backend(mesh_if_open(agent), node))
		report_to_leader(agent, &fact, (struct bytes){ 0 });
}

/* They could not connect later, when they need to. */
static void connect_candidates(void *argument)
{
	struct agent *agent = argument;

	for (dconn_node node = 0;
	     has_candidates(agent) && self(agent) < CANDIDATES && node < self(agent); node++)
		dconn_connect(mesh_if_open(agent), node);
}

void takeover_init(struct agent *agent)
{
	agent->takeover = NEW(struct takeover, agent,
			      .round = must(evtimer_new(agent->events, on_round, agent)));
	agent->on_fault = takeover_on_fault;
	mesh_defer(agent, connect_candidates, agent);
}
