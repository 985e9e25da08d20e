#include "agent/coll/fence.h"

#include <search.h>
#include <sodium.h>

#include "agent/core/losses.h"
#include "agent/core/mesh.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/core/waits.h"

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

struct fence {
	struct fence_group id; /* first: the key of the tree */
	struct agent *agent;
	struct rank_set ranks;
	dconn_node *nodes; /* ascending */
	uint32_t node_count;

	/* Under the lock. */
	_Atomic(struct dconn_group *) group; /* made at first need, if there are other nodes */
	uint64_t ended_count;
	SLIST_ENTRY(fence) unreported;
	LIST_ENTRY(fence) under_way;
	bool is_unreported;

	/* Of the exchange that is under way. */
	struct result *result; /* NULL if there is none */
	struct wait wait;
	struct directives directives;
	struct writer data; /* until it is sent */
};

struct fences {
	pthread_mutex_t lock;
	void *all; /* a tsearch() tree */
	_Atomic(struct fence *) whole_job;
	LIST_HEAD(, fence) under_way;
	SLIST_HEAD(, fence) unreported; /* with exchanges that the head does not know have ended */
};

static void list_nodes(struct fence *fence, const struct layout *layout)
{
	bool *takes_part = must(calloc(layout->node_count, sizeof(*takes_part)));
	uint32_t count = 0;

	for (uint32_t i = 0; i < fence->ranks.run_count; i++) {
		for (uint32_t rank = fence->ranks.runs[i].first; rank < fence->ranks.runs[i].end;
		     rank++) {
			count += !takes_part[layout->node_of[rank]];
			takes_part[layout->node_of[rank]] = true;
		}
	}
	fence->nodes = must(calloc(count + 1, sizeof(*fence->nodes)));
	for (dconn_node node = 0; node < layout->node_count; node++)
		if (takes_part[node])
			fence->nodes[fence->node_count++] = node;
	free(takes_part);
}

static int compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct fence_group));
}

struct fence *fence_find(struct agent *agent, const char *purpose, struct rank_set ranks)
{
	struct fences *fences = agent->fences;
	const bool is_whole_job = !*purpose && ranks.runs[0].end - ranks.runs[0].first ==
						       agent->job.layout.rank_count;
	struct fence *const *found, *fence = is_whole_job ? fences->whole_job : NULL;
	struct writer name = { 0 };
	struct fence_group id;

	if (!fence) {
		write_text(&name, purpose);
		rank_set_write(&ranks, &name);
		crypto_generichash(id.bytes, sizeof(id.bytes), must_write(&name).data,
				   must_write(&name).size, NULL, 0);
		writer_free(&name);
		pthread_mutex_lock(&fences->lock);
		found = tfind(&id, &fences->all, compare_ids);
		fence = found ? *found
			      : NEW(struct fence, id, agent, .ranks = rank_set_copy(&ranks));
		if (!found) {
			list_nodes(fence, &agent->job.layout);
			must(tsearch(fence, &fences->all, compare_ids));
		}
		pthread_mutex_unlock(&fences->lock);
	}
	if (is_whole_job)
		fences->whole_job = fence;
	rank_set_free(&ranks);
	return fence;
}

const struct rank_set *fence_ranks(const struct fence *fence)
{
	return &fence->ranks;
}

uint32_t fence_node_count(const struct fence *fence)
{
	return fence->node_count;
}

static dconn_status need_group(struct fence *fence, struct dconn *dc)
{
	dconn_status status = dc ? DCONN_OK : DCONN_EUNREACH;
	struct dconn_group *group;

	pthread_mutex_lock(&fence->agent->fences->lock);
	if (dc && !fence->group) {
		status = dconn_group_create(dc, &fence->id, sizeof(fence->id), fence->nodes,
					    fence->node_count, &group);
		fence->group = group;
	}
	pthread_mutex_unlock(&fence->agent->fences->lock);
	return status;
}

/* The edges of a fence over the whole job, while the ranks start. */
static void connect_early(void *argument)
{
	struct agent *agent = argument;
	struct dconn *dc = mesh_if_open(agent);
	struct fence *fence =
		dc ? fence_find(agent, "", rank_set_range(0, agent->job.layout.rank_count)) : NULL;

	if (fence && need_group(fence, dc) == DCONN_OK)
		dconn_group_connect(fence->group);
}

void fences_init(struct agent *agent)
{
	agent->fences = NEW(struct fences, .lock = PTHREAD_MUTEX_INITIALIZER);
	mesh_defer(agent, connect_early, agent);
}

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

static void deliver(struct agent *agent, struct result *result, pmix_status_t status)
{
	result->status = status;
	if (result->on_main || parts_of(result).size > MOST_BYTES_IN_PLACE)
		agent_post(agent, hand_over, result, 0);
	else
		hand_over(result);
}

/* Takes `gathered`. A loss may have ended the exchange first, and the fence then has no other. */
static void finish(struct fence *fence, pmix_status_t status, struct dconn_gathered *gathered)
{
	struct agent *agent = fence->agent;
	struct result *result;

	pthread_mutex_lock(&agent->fences->lock);
	result = fence->result;
	fence->result = NULL;
	if (result) {
		wait_end(agent, &fence->wait);
		report_mark(agent, MOMENT_FENCING, fence->wait.since_us);
		report_mark(agent, MOMENT_FENCED, 0);
		LIST_REMOVE(fence, under_way);
		fence->ended_count++;
		if (!fence->is_unreported)
			SLIST_INSERT_HEAD(&agent->fences->unreported, fence, unreported);
		fence->is_unreported = true;
		result->gathered = gathered;
	}
	pthread_mutex_unlock(&agent->fences->lock);
	if (result)
		deliver(agent, result, status);
	else
		dconn_gathered_free(gathered);
}

static struct fence *find_doomed(struct agent *agent)
{
	struct fence *fence;

	pthread_mutex_lock(&agent->fences->lock);
	LIST_FOREACH(fence, &agent->fences->under_way, under_way)
		if (losses_touch(agent, &fence->ranks))
			break;
	pthread_mutex_unlock(&agent->fences->lock);
	return fence;
}

void fences_on_losses(struct agent *agent)
{
	for (struct fence *fence; (fence = find_doomed(agent));)
		finish(fence, LOSS_STATUS, NULL);
}

static void on_gathered(void *context, dconn_status status, struct dconn_gathered *gathered)
{
	struct fence *fence = context;
	struct agent *agent = fence->agent;

	if (status == DCONN_ETIMEDOUT && fence->directives.has_preset_timeout &&
	    agent->settings.timeout)
		report_warning(agent,
			       "a fence has failed after %u s, the limit of SLURM_PMIX_TIMEOUT or "
			       "PMIxTimeout. Raise that, or set it to 0.",
			       agent->settings.timeout);
	if (status == DCONN_OK || status == DCONN_ETIMEDOUT) {
		finish(fence, status == DCONN_OK ? PMIX_SUCCESS : PMIX_ERR_TIMEOUT, gathered);
	} else if (status == DCONN_EUNREACH) {
		pthread_mutex_lock(&agent->fences->lock);
		if (fence->result)
			wait_break(agent, &fence->wait);
		pthread_mutex_unlock(&agent->fences->lock);
	} else {
		const struct ending ending =
			ending_of("Have the ranks fetch each other's data on demand.",
				  "a fence failed on %s (%s)", job_host(&agent->job),
				  dconn_status_text(status));

		agent_fault(agent, &ending);
	}
}

/* The next exchange may begin inside the allgather, so the data is taken out first. */
static void send_data(void *argument)
{
	struct fence *fence = argument;
	struct writer data = fence->data;
	const struct bytes bytes = must_write(&data);
	dconn_status status = need_group(fence, mesh_need(fence->agent));

	if (status == DCONN_OK)
		status = dconn_group_allgather(fence->group, bytes.data, bytes.size,
					       fence->directives.timeout_ms, on_gathered, fence);
	if (status != DCONN_OK)
		on_gathered(fence, status, NULL);
	writer_free(&data);
}

static void with_mesh(struct fence *fence, void (*run)(void *fence))
{
	if (mesh_if_open(fence->agent))
		run(fence);
	else
		mesh_defer(fence->agent, run, fence);
}

static pmix_status_t begin(struct fence *fence, struct result *result)
{
	struct agent *agent = fence->agent;
	pmix_status_t status = PMIX_SUCCESS;

	pthread_mutex_lock(&agent->fences->lock);
	if (losses_touch(agent, &fence->ranks)) {
		status = LOSS_STATUS;
	} else if (fence->result) {
		status = PMIX_ERR_RESOURCE_BUSY;
	} else {
		fence->result = result;
		fence->wait = (struct wait){
			.name = { .kind = WAIT_FENCE,
				  .group = fence->id,
				  .generation = fence->ended_count },
			.ranks = fence->ranks,
			.group = &fence->group,
		};
		LIST_INSERT_HEAD(&agent->fences->under_way, fence, under_way);
		wait_begin(agent, &fence->wait);
	}
	pthread_mutex_unlock(&agent->fences->lock);
	return status;
}

void fence_exchange(struct fence *fence, struct directives directives, struct writer *data,
		    bool on_main, fence_done_fn *done, void *context)
{
	struct result *result = NEW(struct result, done, context, .on_main = on_main);
	const bool is_alone = fence->node_count == 1;
	pmix_status_t status;

	if (is_alone) {
		result->own = *data;
		*data = (struct writer){ 0 };
	}
	status = begin(fence, result);
	if (status != PMIX_SUCCESS || directives.incomplete ||
	    ranks_any_gone(fence->agent, &fence->ranks)) {
		writer_free(data);
		if (status != PMIX_SUCCESS)
			deliver(fence->agent, result, status);
	} else if (is_alone) {
		finish(fence, PMIX_SUCCESS, NULL);
	} else {
		fence->directives = directives;
		fence->data = *data;
		with_mesh(fence, send_data);
	}
}

static void expire(void *argument)
{
	struct fence *fence = argument;

	if (need_group(fence, mesh_need(fence->agent)) == DCONN_OK)
		dconn_group_expire(fence->group);
}

bool fence_expire(struct fence *fence)
{
	if (fence->node_count > 1)
		with_mesh(fence, expire);
	return fence->node_count > 1;
}

void fences_report(struct agent *agent)
{
	struct fences *fences = agent->fences;
	struct fence *fence;

	pthread_mutex_lock(&fences->lock);
	while ((fence = SLIST_FIRST(&fences->unreported))) {
		SLIST_REMOVE_HEAD(&fences->unreported, unreported);
		fence->is_unreported = false;
		report_fact(agent, &(struct fact){ FACT_FENCES_DONE,
						   .wait = { .group = fence->id,
							     .generation = fence->ended_count } });
	}
	pthread_mutex_unlock(&fences->lock);
}
