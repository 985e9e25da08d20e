#include "agent/coll/fence.h"

#include <sodium.h>

#include "agent/coll/node_group.h"
#include "agent/core/late_ranks.h"
#include "agent/core/losses.h"
#include "agent/core/mesh.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/core/waits.h"
#include "util/clock.h"

/* A larger result goes to the main thread, so that libdconn's can pass it on down the tree. */
#define MOST_BYTES_IN_PLACE (256 << 10)

/* The caller of one exchange, and what it gets. */
struct result {
	fence_done_fn *done;
	void *context;
	bool on_main;
	pmix_status_t status;
	struct writer own; /* all the data, if there is no other node */
	struct dconn_gathered *gathered;
};

enum stage {
	STAGE_GATHERING, /* the caller waits for local ranks */
	STAGE_READY,     /* for its turn, or for the mesh */
	STAGE_SENT,      /* libdconn has it until it calls back, even if the caller has an answer */
	STAGE_HELD,      /* it cannot succeed: see fence.h */
	STAGE_EXPIRED,   /* it has timed out here, and the other nodes have yet to be told */
};

struct fence {
	struct agent *agent;
	struct dconn_exchange_name name; /* from its purpose and ranks */
	struct rank_set ranks;
	struct node_group *nodes;

	/* Under the lock. */
	TAILQ_ENTRY(fence) by_age;
	enum stage stage;
	bool is_first;         /* of those with its name */
	struct result *result; /* from fence_exchange() until the answer, as is the wait */
	struct wait wait;
	struct writer data;   /* until it is sent */
	uint64_t deadline_ms; /* or 0 */
	bool has_preset_timeout;
	bool is_overdue; /* the limit has passed, and the deadline is now for the others' decision
			  */
};

struct fences {
	pthread_mutex_t lock;
	TAILQ_HEAD(, fence) all;
	struct node_groups node_groups;
	struct alarm alarm;
	bool is_mesh_settled;
	void (*on_missed)(void *unused);
};

/* Each function from here to advance() is called with the lock held. */

static struct fence *find_named(struct fence *from, const struct dconn_exchange_name *name)
{
	while (from && memcmp(&from->name, name, sizeof(*name)) != 0)
		from = TAILQ_NEXT(from, by_age);
	return from;
}

static void hint_missed(struct agent *agent)
{
	if (agent->fences->on_missed)
		agent_post(agent, agent->fences->on_missed, NULL, 0);
}

/* libdconn's thread, which does not hold the lock. */
static void on_missed(void *context, dconn_status status)
{
	struct agent *agent = context;

	pthread_mutex_lock(&agent->fences->lock);
	hint_missed(agent);
	pthread_mutex_unlock(&agent->fences->lock);
}

/* NULL if there is no other node, or the mesh is not open. */
static struct dconn_group *group_of(struct agent *agent, struct node_group *nodes)
{
	struct dconn *dc = mesh_if_open(agent);
	struct dconn_group *group;

	if (dc && !nodes->group && nodes->count > 1) {
		dconn_group_create(dc, &nodes->id, sizeof(nodes->id), nodes->nodes, nodes->count,
				   &group);
		dconn_group_on_missed(must(group), on_missed, agent);
		nodes->group = group;
	}
	return nodes->group;
}

static void discard(struct fence *fence)
{
	struct fence *next =
		fence->is_first ? find_named(TAILQ_NEXT(fence, by_age), &fence->name) : NULL;

	if (next)
		next->is_first = true;
	if (next && next->stage == STAGE_GATHERING)
		hint_missed(fence->agent);
	TAILQ_REMOVE(&fence->agent->fences->all, fence, by_age);
	rank_set_free(&fence->ranks);
	writer_free(&fence->data);
	free(fence);
}

/* Returns what to deliver once the lock is released; NULL if the caller has had its answer. */
static struct result *answer(struct fence *fence, pmix_status_t status)
{
	struct agent *agent = fence->agent;
	struct result *result = fence->result;

	if (!result)
		return NULL;
	if (status == PMIX_ERR_TIMEOUT && fence->has_preset_timeout && fence->deadline_ms &&
	    (fence->is_overdue || clock_ms() >= fence->deadline_ms))
		report_warning(agent,
			       "a fence has failed after %u s, the limit of SLURM_PMIX_TIMEOUT or "
			       "PMIxTimeout. Raise that, or set it to 0.",
			       agent->settings.timeout);
	wait_end(agent, &fence->wait);
	report_mark(agent, MOMENT_FENCED, 0);
	fence->result = NULL;
	result->status = status;
	return result;
}

static void count_success(struct fences *fences, struct node_group *nodes)
{
	struct fence *other;

	node_group_count(&fences->node_groups, nodes, true);
	TAILQ_FOREACH(other, &fences->all, by_age)
		if (other->nodes == nodes && other->result)
			wait_renumber(other->agent, &other->wait,
				      node_group_generation(nodes, other->deadline_ms != 0));
}

static void expire(struct fence *fence)
{
	node_group_count(&fence->agent->fences->node_groups, fence->nodes, false);
	if (fence->stage != STAGE_SENT)
		fence->stage = STAGE_EXPIRED;
}

static bool has_its_turn(const struct fence *fence)
{
	return fence->is_first && (fence->nodes->count == 1 || mesh_if_open(fence->agent) ||
				   fence->agent->fences->is_mesh_settled);
}

/* Tells the other nodes of the fences that have expired, and returns the next that can be sent. */
static struct fence *find_ready(struct agent *agent)
{
	struct fence *fence, *next;

	for (fence = TAILQ_FIRST(&agent->fences->all); fence; fence = next) {
		next = TAILQ_NEXT(fence, by_age);
		if (fence->stage == STAGE_READY && has_its_turn(fence))
			break;
		if (fence->stage != STAGE_EXPIRED ||
		    !(has_its_turn(fence) || losses_touch(agent, &fence->ranks)))
			continue;
		if (fence->is_first && group_of(agent, fence->nodes) &&
		    dconn_group_skip(fence->nodes->group, &fence->name) == DCONN_ENOMEM)
			must(NULL);
		discard(fence);
	}
	return fence;
}

static void advance(struct agent *agent);

static struct bytes parts_of(struct result *result)
{
	struct bytes parts = must_write(&result->own);

	if (result->gathered)
		parts.data = dconn_gathered_all(result->gathered, &parts.size);
	return parts;
}

static void hand_over(void *argument)
{
	struct result *result = argument;

	result->done(result->context, result->status, parts_of(result));
	dconn_gathered_free(result->gathered);
	writer_free(&result->own);
	free(result);
}

/* Takes `gathered`. */
static void deliver(struct agent *agent, struct result *result, struct dconn_gathered *gathered)
{
	if (!result) {
		dconn_gathered_free(gathered);
		return;
	}
	result->gathered = gathered;
	if (result->on_main || parts_of(result).size > MOST_BYTES_IN_PLACE)
		agent_post(agent, hand_over, result, 0);
	else
		hand_over(result);
}

static void end_exchange(struct fence *fence, dconn_status status, struct dconn_gathered *gathered)
{
	struct agent *agent = fence->agent;
	struct result *result = NULL;

	if (status != DCONN_OK && status != DCONN_ETIMEDOUT && status != DCONN_EUNREACH) {
		const struct ending ending =
			ending_of("Have the ranks fetch each other's data on demand.",
				  "a fence failed on %s (%s)", job_host(&agent->job),
				  dconn_status_text(status));

		agent_fault(agent, &ending);
	}
	pthread_mutex_lock(&agent->fences->lock);
	if (status == DCONN_OK) {
		result = answer(fence, PMIX_SUCCESS);
		count_success(agent->fences, fence->nodes);
	} else if (status == DCONN_ETIMEDOUT) {
		result = answer(fence, PMIX_ERR_TIMEOUT);
		expire(fence);
	} else if (status == DCONN_EUNREACH && fence->result) {
		wait_break(agent, &fence->wait);
	}
	if (fence->result)
		fence->stage = STAGE_HELD;
	else
		discard(fence);
	pthread_mutex_unlock(&agent->fences->lock);
	deliver(agent, result, gathered);
}

static void on_gathered(void *context, dconn_status status, struct dconn_gathered *gathered)
{
	struct fence *fence = context;
	struct agent *agent = fence->agent;

	end_exchange(fence, status, gathered);
	advance(agent);
}

/* False if none is ready. The fence may end inside libdconn's call, so its data is taken out. */
static bool send_next(struct agent *agent)
{
	dconn_status status = DCONN_OK;
	struct dconn_group *group;
	struct writer data;
	struct fence *fence;
	unsigned timeout_ms;

	pthread_mutex_lock(&agent->fences->lock);
	fence = find_ready(agent);
	if (!fence) {
		pthread_mutex_unlock(&agent->fences->lock);
		return false;
	}
	fence->stage = STAGE_SENT;
	data = fence->data;
	fence->data = (struct writer){ 0 };
	timeout_ms = fence->deadline_ms ? clock_ms_until(fence->deadline_ms) : 0;
	group = group_of(agent, fence->nodes);
	pthread_mutex_unlock(&agent->fences->lock);
	if (group) {
		const struct bytes bytes = must_write(&data);

		status = dconn_group_exchange(group, &fence->name, bytes.data, bytes.size,
					      timeout_ms, on_gathered, fence);
	} else if (fence->nodes->count > 1) {
		mesh_need(agent); /* it has failed, so this ends the step */
		status = DCONN_EUNREACH;
	}
	if (!group || status != DCONN_OK)
		end_exchange(fence, status, NULL);
	writer_free(&data);
	return true;
}

static void advance(struct agent *agent)
{
	while (send_next(agent))
		continue;
}

/*
 * libdconn keeps the limit of a fence that it has, so that all nodes agree. That leaves those that
 * it does not have, and one whose decision is with a node that is stopped or cut off.
 */
static struct result *take_overdue(struct fences *fences)
{
	const uint64_t now_ms = clock_ms();
	struct result *result = NULL;
	struct fence *fence;

	pthread_mutex_lock(&fences->lock);
	fences->alarm.at_ms = 0;
	TAILQ_FOREACH(fence, &fences->all, by_age) {
		if (!fence->result || !fence->deadline_ms)
			continue;
		if (fence->deadline_ms <= now_ms && fence->stage == STAGE_SENT &&
		    !fence->is_overdue) {
			fence->is_overdue = true;
			fence->deadline_ms = now_ms + LIMIT_DECISION_MS;
		}
		if (fence->deadline_ms <= now_ms) {
			result = answer(fence, PMIX_ERR_TIMEOUT);
			expire(fence);
			break;
		}
		alarm_ring_by(&fences->alarm, fence->deadline_ms);
	}
	pthread_mutex_unlock(&fences->lock);
	return result;
}

static void on_alarm(evutil_socket_t fd, short what, void *argument)
{
	struct agent *agent = argument;

	for (struct result *result; (result = take_overdue(agent->fences));) {
		advance(agent);
		deliver(agent, result, NULL);
	}
}

/* Makes the edges of a fence over the whole job while the ranks start. */
static void on_mesh_settled(void *argument)
{
	struct agent *agent = argument;
	struct fences *fences = agent->fences;
	struct rank_run all = { 0, agent->job.layout.rank_count };
	struct dconn_group *group;

	pthread_mutex_lock(&fences->lock);
	fences->is_mesh_settled = true;
	group = group_of(agent, node_group_of(&fences->node_groups, &agent->job.layout,
					      &(struct rank_set){ &all, 1 }));
	if (!TAILQ_EMPTY(&fences->all))
		hint_missed(agent);
	pthread_mutex_unlock(&fences->lock);
	if (group)
		dconn_group_connect(group);
	advance(agent);
}

void fences_init(struct agent *agent)
{
	agent->fences = NEW(struct fences, .lock = PTHREAD_MUTEX_INITIALIZER,
			    .alarm = { must(evtimer_new(agent->events, on_alarm, agent)), 0 });
	TAILQ_INIT(&agent->fences->all);
	mesh_defer(agent, on_mesh_settled, agent);
}

void fences_on_missed(struct agent *agent, void (*review)(void *unused))
{
	pthread_mutex_lock(&agent->fences->lock);
	agent->fences->on_missed = review;
	pthread_mutex_unlock(&agent->fences->lock);
}

/* A hash of the purpose and the ranks; or zeroes for the usual case, a PMIx_Fence of all. */
static struct dconn_exchange_name name_of(const struct agent *agent, const char *purpose,
					  const struct rank_set *ranks)
{
	struct dconn_exchange_name name = { { 0 } };
	struct writer both = { 0 };

	if (!purpose[0] && rank_set_size(ranks) == agent->job.layout.rank_count)
		return name;
	write_text(&both, purpose);
	rank_set_write(ranks, &both);
	crypto_generichash(name.bytes, sizeof(name.bytes), must_write(&both).data,
			   must_write(&both).size, NULL, 0);
	writer_free(&both);
	return name;
}

struct fence *fence_open(struct agent *agent, const char *purpose, struct rank_set ranks)
{
	struct fences *fences = agent->fences;
	struct fence *fence = NEW(struct fence, .agent = agent,
				  .name = name_of(agent, purpose, &ranks), .ranks = ranks);

	late_ranks_on_call(agent, &ranks);
	pthread_mutex_lock(&fences->lock);
	fence->nodes = node_group_of(&fences->node_groups, &agent->job.layout, &ranks);
	fence->is_first = !find_named(TAILQ_FIRST(&fences->all), &fence->name);
	TAILQ_INSERT_TAIL(&fences->all, fence, by_age);
	pthread_mutex_unlock(&fences->lock);
	return fence;
}

const struct rank_set *fence_ranks(const struct fence *fence)
{
	return &fence->ranks;
}

uint32_t fence_node_count(const struct fence *fence)
{
	return fence->nodes->count;
}

bool fence_is_missed(const struct fence *fence)
{
	struct agent *agent = fence->agent;
	bool is_missed;

	pthread_mutex_lock(&agent->fences->lock);
	is_missed = fence->is_first && group_of(agent, fence->nodes) &&
		    dconn_group_has_missed(fence->nodes->group, &fence->name);
	pthread_mutex_unlock(&agent->fences->lock);
	return is_missed;
}

void fence_exchange(struct fence *fence, struct directives directives, struct writer *data,
		    bool on_main, fence_done_fn *done, void *context)
{
	struct agent *agent = fence->agent;
	struct result *result = NEW(struct result, done, context, .on_main = on_main);
	const bool is_held = directives.incomplete || ranks_any_gone(agent, &fence->ranks);
	const bool is_alone = fence->nodes->count == 1;
	struct result *failed = NULL;

	late_ranks_on_call_over(agent, &fence->ranks);
	pthread_mutex_lock(&agent->fences->lock);
	*(is_alone && !is_held ? &result->own : &fence->data) = *data;
	*data = (struct writer){ 0 };
	fence->stage = is_held ? STAGE_HELD : STAGE_READY;
	fence->result = result;
	fence->has_preset_timeout = directives.has_preset_timeout;
	if (directives.timeout_ms && !(is_alone && directives.has_preset_timeout)) {
		fence->deadline_ms = clock_ms() + directives.timeout_ms;
		alarm_ring_by(&agent->fences->alarm, fence->deadline_ms);
	}
	fence->wait = (struct wait){
		.name = { .kind = WAIT_FENCE,
			  .group = fence->nodes->id,
			  .generation =
				  node_group_generation(fence->nodes, fence->deadline_ms != 0) },
		.ranks = fence->ranks,
		.group = &fence->nodes->group,
	};
	wait_begin(agent, &fence->wait);
	report_mark(agent, MOMENT_FENCING, fence->wait.since_us);
	if (losses_touch(agent, &fence->ranks)) {
		failed = answer(fence, LOSS_STATUS);
		discard(fence);
	}
	pthread_mutex_unlock(&agent->fences->lock);
	deliver(agent, failed, NULL);
	advance(agent);
}

static void advance_later(void *agent)
{
	advance(agent);
}

/* The next fence is sent later, since its answer may need a lock that the caller holds. */
void fence_expire(struct fence *fence)
{
	struct agent *agent = fence->agent;

	late_ranks_on_call_over(agent, &fence->ranks);
	pthread_mutex_lock(&agent->fences->lock);
	expire(fence);
	if (find_ready(agent))
		agent_post(agent, advance_later, agent, 0);
	pthread_mutex_unlock(&agent->fences->lock);
}

static struct result *take_doomed(struct agent *agent)
{
	struct result *result = NULL;
	struct fence *fence;

	pthread_mutex_lock(&agent->fences->lock);
	TAILQ_FOREACH(fence, &agent->fences->all, by_age)
		if (fence->result && losses_touch(agent, &fence->ranks))
			break;
	if (fence) {
		result = answer(fence, LOSS_STATUS);
		if (fence->stage != STAGE_SENT)
			discard(fence);
	}
	pthread_mutex_unlock(&agent->fences->lock);
	return result;
}

void fences_on_losses(struct agent *agent)
{
	for (struct result *result; (result = take_doomed(agent));)
		deliver(agent, result, NULL);
}

void fences_report(struct agent *agent)
{
	pthread_mutex_lock(&agent->fences->lock);
	node_groups_report(&agent->fences->node_groups, agent);
	pthread_mutex_unlock(&agent->fences->lock);
}
