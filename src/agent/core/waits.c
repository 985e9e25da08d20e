#include "agent/core/waits.h"

#include <dconn/watch.h>

#include "agent/core/mesh.h"
#include "agent/core/other_steps.h"
#include "agent/core/report.h"
#include "agent/core/takeover.h"
#include "status/ranges.h"
#include "util/clock.h"

/* One place is kept for the next node in the ring. */
#define MOST_AWAITED (DCONN_MAX_WATCHED - 1)

struct watched {
	dconn_node nodes[DCONN_MAX_WATCHED];
	bool is_in_fence[MOST_AWAITED];
	uint32_t count;
};

struct waits {
	pthread_mutex_t lock;
	TAILQ_HEAD(, wait) all; /* oldest first, so the reported ones lead */
	uint32_t next_id;
	bool will_sweep;

	/* The main thread's. */
	struct dconn_watch *watch;
	struct watched watched;  /* for the waits */
	dconn_node next_in_ring; /* or NO_NODE */
	bool has_ring_report;    /* the head has yet to answer one */
};

struct silence {
	struct agent *agent;
	dconn_node node;
	uint32_t silent_ms;
};

struct request {
	struct agent *agent;
	struct wait wait;
	rpc_reply_fn *done;
	void *context;
};

void waits_init(struct agent *agent)
{
	agent->waits =
		NEW(struct waits, .lock = PTHREAD_MUTEX_INITIALIZER, .next_in_ring = NO_NODE);
	TAILQ_INIT(&agent->waits->all);
}

static void report_wait(struct agent *agent, enum fact_kind kind, const struct wait *wait)
{
	report_fact(agent, &(struct fact){ kind, .wait = wait->name, .ranks = wait->ranks });
}

/* Every round, since those heads act only while they hear that someone waits. */
static void tell_needs(struct agent *agent, struct wait *wait)
{
	const uint32_t limit_ms = agent_lost_after_ms(agent);

	if (clock_ms() < wait->needs_told_ms + LIMIT_ROUND_MS(limit_ms))
		return;
	wait->needs_told_ms = clock_ms();
	for (size_t i = 0; i < wait->need_count; i++) {
		struct need *need = &wait->needs[i];
		struct writer body = { 0 };

		if (need->nspace[0] && !other_steps_layout(agent, need->nspace, &need->step))
			continue;
		fact_write(
			&(struct fact){ FACT_AWAITED, .ranks = need->ranks, .limit_ms = limit_ms },
			&body);
		rpc_notify(&agent->rpc, (struct rpc_address){ need->step, RPC_HEAD }, TOPIC_FACT,
			   &body);
	}
}

/* The count, if it is not there. */
static uint32_t find_watched(const struct watched *watched, dconn_node node)
{
	uint32_t index = 0;

	while (index < watched->count && watched->nodes[index] != node)
		index++;
	return index;
}

/* A node for which there is no room gets its turn once the live ones have answered. */
static void add_watched(struct watched *watched, dconn_node node, bool is_in_fence)
{
	const uint32_t index = find_watched(watched, node);

	if (index == MOST_AWAITED)
		return;
	watched->count += index == watched->count;
	watched->nodes[index] = node;
	watched->is_in_fence[index] |= is_in_fence;
}

static void on_ring_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct waits *waits = context;

	waits->has_ring_report = false;
}

/*
 * Only the head knows whether that node has merely finished, so nobody decides in its place. One
 * report at a time, or they would pile up while srun is stopped.
 */
static void report_ring_silence(const struct silence *silence)
{
	struct agent *agent = silence->agent;
	struct writer body = { 0 };

	if (agent->waits->has_ring_report)
		return;
	agent->waits->has_ring_report = true;
	fact_write(&(struct fact){ FACT_SILENCE, .subject = silence->node,
				   .silent_ms = silence->silent_ms,
				   .limit_ms = agent_lost_after_ms(agent) },
		   &body);
	rpc_call(&agent->rpc, OWN_HEAD, TOPIC_FACT, &body, 0, on_ring_reply, agent->waits);
}

/* The ring's report comes early, since the head must then look for the nodes behind that one. */
static void take_silence(void *argument)
{
	struct silence *silence = argument;
	struct agent *agent = silence->agent;
	const struct watched *watched = &agent->waits->watched;
	const uint32_t index = find_watched(watched, silence->node);

	if (index < watched->count &&
	    silence->silent_ms >= LIMIT_SUSPECT_MS(agent_lost_after_ms(agent)))
		takeover_on_silence(agent, silence->node, silence->silent_ms,
				    watched->is_in_fence[index]);
	else if (silence->node == agent->waits->next_in_ring)
		report_ring_silence(silence);
	free(silence);
}

/* libdconn's thread. */
static void on_round(void *agent, dconn_node node, unsigned silent_ms)
{
	if (silent_ms)
		agent_post(agent, take_silence, NEW(struct silence, agent, node, silent_ms), 0);
}

static void update_watch(struct agent *agent)
{
	struct waits *waits = agent->waits;
	struct dconn *dc = mesh_if_open(agent);
	struct watched all = waits->watched;

	if (waits->next_in_ring != NO_NODE)
		all.nodes[all.count++] = waits->next_in_ring;
	if (!waits->watch && dc && all.count)
		dconn_watch_create(dc, LIMIT_ROUND_MS(agent_lost_after_ms(agent)), on_round, agent,
				   &waits->watch);
	if (waits->watch)
		dconn_watch_set(waits->watch, all.nodes, all.count);
}

void waits_on_watch(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const dconn_node node = read_u32(body);
	const bool is_peer = node < agent->job.layout.node_count && node != agent->job.auth.node;

	if (!reader_done(body))
		return;
	agent->waits->next_in_ring = is_peer ? node : NO_NODE;
	update_watch(agent);
}

static void sweep(void *argument)
{
	struct agent *agent = argument;
	struct waits *waits = agent->waits;
	const uint64_t old_us = clock_us() - (uint64_t)LIMIT_REPORT_WAIT_MS * 1000;
	struct wait *wait;

	waits->watched = (struct watched){ .count = 0 };
	pthread_mutex_lock(&waits->lock);
	for (wait = TAILQ_FIRST(&waits->all); wait && wait->since_us <= old_us;
	     wait = TAILQ_NEXT(wait, by_age)) {
		const struct dconn_group *group = wait->group ? *wait->group : NULL;
		dconn_node node;

		if (!wait->is_reported)
			report_wait(agent, FACT_WAIT, wait);
		wait->is_reported = true;
		tell_needs(agent, wait);
		if (wait->node)
			add_watched(&waits->watched, *wait->node, false);
		for (uint32_t i = 0; group && dconn_group_neighbour(group, i, &node); i++)
			add_watched(&waits->watched, node, true);
	}
	waits->will_sweep = !TAILQ_EMPTY(&waits->all);
	if (waits->will_sweep)
		agent_post(agent, sweep, agent, LIMIT_REPORT_WAIT_MS);
	pthread_mutex_unlock(&waits->lock);
	update_watch(agent);
}

void wait_begin(struct agent *agent, struct wait *wait)
{
	struct waits *waits = agent->waits;

	pthread_mutex_lock(&waits->lock);
	wait->name.id = waits->next_id++;
	wait->since_us = clock_us();
	TAILQ_INSERT_TAIL(&waits->all, wait, by_age);
	if (!waits->will_sweep)
		agent_post(agent, sweep, agent, LIMIT_REPORT_WAIT_MS);
	waits->will_sweep = true;
	pthread_mutex_unlock(&waits->lock);
}

void wait_break(struct agent *agent, struct wait *wait)
{
	pthread_mutex_lock(&agent->waits->lock);
	wait->name.is_broken = true;
	if (wait->is_reported)
		report_wait(agent, FACT_WAIT, wait);
	pthread_mutex_unlock(&agent->waits->lock);
}

void wait_renumber(struct agent *agent, struct wait *wait, uint64_t generation)
{
	pthread_mutex_lock(&agent->waits->lock);
	wait->name.generation = generation;
	if (wait->is_reported)
		report_wait(agent, FACT_WAIT, wait);
	pthread_mutex_unlock(&agent->waits->lock);
}

void wait_end(struct agent *agent, struct wait *wait)
{
	pthread_mutex_lock(&agent->waits->lock);
	TAILQ_REMOVE(&agent->waits->all, wait, by_age);
	if (wait->is_reported)
		report_wait(agent, FACT_WAIT_OVER, wait);
	pthread_mutex_unlock(&agent->waits->lock);
}

struct rank_set waits_ranks(struct agent *agent, enum wait_kind kind, const uint32_t *member)
{
	struct rank_set ranks = { 0 };
	const struct wait *wait;

	pthread_mutex_lock(&agent->waits->lock);
	TAILQ_FOREACH(wait, &agent->waits->all, by_age)
		if (wait->name.kind == kind &&
		    (!member || (!ranks.run_count && rank_set_has(&wait->ranks, *member))))
			ranges_append(&ranks, &wait->ranks);
	pthread_mutex_unlock(&agent->waits->lock);
	ranges_sort(&ranks);
	return ranks;
}

static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct request *request = context;

	wait_end(request->agent, &request->wait);
	for (size_t i = 0; i < request->wait.need_count; i++)
		rank_set_free(&request->wait.needs[i].ranks);
	free(request->wait.needs);
	request->done(request->context, status, body);
	free(request);
}

void waits_call_root(struct agent *agent, struct need *needs, size_t need_count, const char *topic,
		     struct writer *body, unsigned timeout_ms, rpc_reply_fn *done, void *context)
{
	struct request *request =
		NEW(struct request, agent,
		    { .name.kind = WAIT_REQUEST, .needs = needs, .need_count = need_count }, done,
		    context);

	wait_begin(agent, &request->wait);
	rpc_call(&agent->rpc, ROOT_HEAD, topic, body, timeout_ms, on_reply, request);
}
