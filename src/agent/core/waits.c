#include "agent/core/waits.h"

#include <dconn/watch.h>

#include "agent/core/mesh.h"
#include "agent/core/other_steps.h"
#include "agent/core/report.h"
#include "agent/core/takeover.h"
#include "status/ranges.h"
#include "util/clock.h"

struct watched {
	dconn_node nodes[DCONN_MAX_WATCHED];
	bool is_in_fence[DCONN_MAX_WATCHED];
	uint32_t count;
};

struct waits {
	pthread_mutex_t lock;
	TAILQ_HEAD(, wait) all; /* oldest first, so the reported ones lead */
	uint32_t next_id;
	bool will_sweep;

	/* The main thread's. */
	struct dconn_watch *watch;
	struct watched watched;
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
	agent->waits = NEW(struct waits, .lock = PTHREAD_MUTEX_INITIALIZER);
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

	if (index == DCONN_MAX_WATCHED)
		return;
	watched->count += index == watched->count;
	watched->nodes[index] = node;
	watched->is_in_fence[index] |= is_in_fence;
}

static void take_silence(void *argument)
{
	struct silence *silence = argument;
	const struct watched *watched = &silence->agent->waits->watched;
	const uint32_t index = find_watched(watched, silence->node);

	if (index < watched->count)
		takeover_on_silence(silence->agent, silence->node, silence->silent_ms,
				    watched->is_in_fence[index]);
	free(silence);
}

/* libdconn's thread. */
static void on_round(void *agent, dconn_node node, unsigned silent_ms)
{
	if (silent_ms >= LIMIT_SUSPECT_MS(agent_lost_after_ms(agent)))
		agent_post(agent, take_silence, NEW(struct silence, agent, node, silent_ms), 0);
}

static void sweep(void *argument)
{
	struct agent *agent = argument;
	struct waits *waits = agent->waits;
	const uint64_t old_us = clock_us() - (uint64_t)LIMIT_REPORT_WAIT_MS * 1000;
	struct dconn *dc = mesh_if_open(agent);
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
	if (!waits->watch && dc && waits->watched.count)
		dconn_watch_create(dc, LIMIT_ROUND_MS(agent_lost_after_ms(agent)), on_round, agent,
				   &waits->watch);
	if (waits->watch)
		dconn_watch_set(waits->watch, waits->watched.nodes, waits->watched.count);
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
