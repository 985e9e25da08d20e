/*
 * A fence that can never complete, because a rank has ended or a node is out of reach, is not
 * failed: each rank would then print an error of its own. It stays a wait, and the head ends the
 * step with one line. Only in a step that goes on does it fail, once the loss is decided.
 */
#include "agent/coll/fence.h"

#include <pthread.h>
#include <search.h>
#include <sodium.h>

#include "agent/codec/directives.h"
#include "agent/core/agent.h"
#include "agent/core/losses.h"
#include "agent/core/mesh.h"
#include "agent/core/ranks.h"
#include "agent/core/timings.h"
#include "agent/core/uplink.h"
#include "agent/core/waits.h"
#include "agent/core/warning.h"

/* One set of participants with one purpose, and its fence if one is under way. Kept to the agent's
 * end. */
struct circle {
	struct fence_group id; /* first: the key of the tree */
	struct rank_set ranks;
	dconn_node *nodes; /* ascending */
	uint32_t node_count;
	_Atomic(struct dconn_group *) group; /* made at first need, if there are other nodes */

	/* Under the lock. */
	uint64_t ended_count;
	SLIST_ENTRY(circle) untold;
	LIST_ENTRY(circle) under_way;
	bool is_untold, busy;

	/* The fence's, while it is busy. */
	struct wait wait;
	struct directives directives;
	char *data; /* ours to give, until it is sent */
	size_t size;
	pmix_modex_cbfunc_t done;
	void *context;
};

static struct {
	pthread_mutex_t lock;
	void *circles; /* a tsearch() tree */
	struct circle *whole_job;
	LIST_HEAD(, circle) under_way;
	SLIST_HEAD(, circle) untold; /* with fences that the head does not know have ended */
} fences = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void list_nodes(struct circle *circle)
{
	const struct layout *layout = &agent.job.layout;
	bool *takes_part = must(calloc(layout->node_count, sizeof(*takes_part)));
	uint32_t count = 0;

	for (uint32_t i = 0; i < circle->ranks.run_count; i++) {
		const struct rank_run *run = &circle->ranks.runs[i];

		for (uint32_t rank = run->first; rank < run->end; rank++) {
			count += !takes_part[layout->node_of[rank]];
			takes_part[layout->node_of[rank]] = true;
		}
	}
	circle->nodes = must(reallocarray(NULL, count, sizeof(*circle->nodes)));
	for (dconn_node node = 0; node < layout->node_count; node++)
		if (takes_part[node])
			circle->nodes[circle->node_count++] = node;
	free(takes_part);
}

static int compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct fence_group));
}

/* Locked. Takes the set. */
static struct circle *circle_of(const char *purpose, struct rank_set ranks)
{
	struct writer writer = { 0 };
	struct circle *const *found, *circle;
	struct fence_group id;
	struct bytes name;

	write_text(&writer, purpose);
	rank_set_write(&ranks, &writer);
	name = must_write(&writer);
	crypto_generichash(id.bytes, sizeof(id.bytes), name.data, name.size, NULL, 0);
	writer_free(&writer);
	found = tfind(&id, &fences.circles, compare_ids);
	if (found) {
		rank_set_free(&ranks);
		return *found;
	}
	circle = must(calloc(1, sizeof(*circle)));
	circle->id = id;
	circle->ranks = ranks;
	list_nodes(circle);
	must(tsearch(circle, &fences.circles, compare_ids));
	return circle;
}

static struct rank_set all_ranks(void)
{
	struct rank_run *all = must(malloc(sizeof(*all)));

	*all = (struct rank_run){ 0, agent.job.layout.rank_count };
	return (struct rank_set){ all, 1 };
}

/* Locked. That of PMIx_Fence. */
static struct circle *whole_job(void)
{
	if (!fences.whole_job)
		fences.whole_job = circle_of("", all_ranks());
	return fences.whole_job;
}

/* Locked. NULL if a participant is not of this job. */
static struct circle *find_circle(const char *purpose, const pmix_proc_t procs[], size_t count)
{
	bool everyone = false;
	struct rank_set set;
	uint32_t *ranks;

	for (size_t i = 0; i < count; i++) {
		if (strcmp(procs[i].nspace, agent.job.nspace) != 0 ||
		    (procs[i].rank != PMIX_RANK_WILDCARD &&
		     procs[i].rank >= agent.job.layout.rank_count))
			return NULL;
		everyone |= procs[i].rank == PMIX_RANK_WILDCARD;
	}
	if (everyone || !count)
		return *purpose ? circle_of(purpose, all_ranks()) : whole_job();
	ranks = must(calloc(count, sizeof(*ranks)));
	for (size_t i = 0; i < count; i++)
		ranks[i] = procs[i].rank;
	must(rank_set_of(&set, ranks, count) ? set.runs : NULL);
	free(ranks);
	return circle_of(purpose, set);
}

static dconn_status need_group(struct circle *circle, struct dconn *dc)
{
	struct dconn_group *group;
	dconn_status status;

	if (circle->group)
		return DCONN_OK;
	status = dconn_group_create(dc, &circle->id, sizeof(circle->id), circle->nodes,
				    circle->node_count, &group);
	circle->group = group;
	return status;
}

void fence_connect_early(struct dconn *dc)
{
	struct circle *circle;

	pthread_mutex_lock(&fences.lock);
	circle = whole_job();
	pthread_mutex_unlock(&fences.lock);
	if (need_group(circle, dc) == DCONN_OK)
		dconn_group_connect(circle->group);
}

/* A loss may have ended the fence first. Its circle then never has another. */
static void finish(struct circle *circle, pmix_status_t status, struct bytes data,
		   pmix_release_cbfunc_t release, void *owner)
{
	pmix_modex_cbfunc_t done;
	void *context;

	pthread_mutex_lock(&fences.lock);
	done = circle->busy ? circle->done : NULL;
	context = circle->context;
	if (circle->busy) {
		wait_end(&circle->wait);
		timings_mark_at(MOMENT_FENCING, circle->wait.since_us);
		timings_mark(MOMENT_FENCED);
		LIST_REMOVE(circle, under_way);
		circle->busy = false;
		circle->ended_count++;
		if (!circle->is_untold)
			SLIST_INSERT_HEAD(&fences.untold, circle, untold);
		circle->is_untold = true;
	}
	pthread_mutex_unlock(&fences.lock);
	if (done)
		done(status, data.size ? (const char *)data.data : NULL, data.size, context,
		     release, owner);
	else if (release)
		release(owner);
}

static struct circle *find_doomed(void)
{
	struct circle *circle;

	pthread_mutex_lock(&fences.lock);
	LIST_FOREACH(circle, &fences.under_way, under_way)
		if (losses_touch(&circle->ranks))
			break;
	pthread_mutex_unlock(&fences.lock);
	return circle;
}

void fence_on_losses(void)
{
	struct circle *circle;

	while ((circle = find_doomed()))
		finish(circle, LOSS_STATUS, (struct bytes){ 0 }, NULL, NULL);
}

static void hold_broken(struct circle *circle)
{
	pthread_mutex_lock(&fences.lock);
	if (circle->busy)
		wait_break(&circle->wait);
	pthread_mutex_unlock(&fences.lock);
}

static void on_failure(struct circle *circle, dconn_status status)
{
	struct ending ending;

	if (status == DCONN_ETIMEDOUT && circle->directives.has_preset_timeout &&
	    agent.settings.timeout)
		warning_raise("a fence has failed after %u s, the limit of SLURM_PMIX_TIMEOUT or "
			      "PMIxTimeout. Raise that, or set it to 0.",
			      agent.settings.timeout);
	if (status == DCONN_ETIMEDOUT) {
		finish(circle, PMIX_ERR_TIMEOUT, (struct bytes){ 0 }, NULL, NULL);
	} else if (status == DCONN_EUNREACH) {
		hold_broken(circle);
	} else {
		ending = ending_of("Have the ranks fetch each other's data on demand.",
				   "a fence failed on %s (%s)", job_host(&agent.job),
				   dconn_status_text(status));
		uplink_end_step(&ending);
	}
}

static void release_gathered(void *result)
{
	dconn_gathered_free(result);
}

static void on_gathered(void *context, dconn_status status, struct dconn_gathered *result)
{
	struct bytes all;

	if (status != DCONN_OK) {
		on_failure(context, status);
		return;
	}
	all.data = dconn_gathered_all(result, &all.size);
	finish(context, PMIX_SUCCESS, all, release_gathered, result);
}

static void exchange(void *argument)
{
	struct circle *circle = argument;
	char *data = circle->data;
	struct dconn *dc = mesh_await();
	dconn_status status = dc ? need_group(circle, dc) : DCONN_EUNREACH;

	if (status == DCONN_OK)
		status = dconn_group_allgather(circle->group, data, circle->size,
					       circle->directives.timeout_ms, on_gathered, circle);
	if (status != DCONN_OK)
		on_failure(circle, status);
	free(data);
}

/* The uplink opens the mesh, or fails it, in the same turn of the loop that calls this. */
static void exchange_next(void *circle)
{
	agent_post(exchange, circle, 0);
}

/* Locked. */
static pmix_status_t begin(struct circle *circle, pmix_modex_cbfunc_t done, void *context)
{
	if (!circle)
		return PMIX_ERR_BAD_PARAM;
	if (losses_touch(&circle->ranks))
		return LOSS_STATUS;
	if (circle->busy)
		return PMIX_ERR_RESOURCE_BUSY;
	circle->busy = true;
	circle->done = done;
	circle->context = context;
	circle->wait = (struct wait){
		.name = { .group = circle->id, .generation = circle->ended_count },
		.ranks = &circle->ranks,
		.group = &circle->group,
	};
	LIST_INSERT_HEAD(&fences.under_way, circle, under_way);
	wait_begin(&circle->wait);
	return PMIX_SUCCESS;
}

void fence_exchange(const char *purpose, const pmix_proc_t procs[], size_t proc_count,
		    struct directives directives, char *data, size_t size, pmix_modex_cbfunc_t done,
		    void *context)
{
	struct circle *circle;
	pmix_status_t status;

	pthread_mutex_lock(&fences.lock);
	circle = find_circle(purpose, procs, proc_count);
	status = begin(circle, done, context);
	pthread_mutex_unlock(&fences.lock);
	if (status != PMIX_SUCCESS) {
		done(status, NULL, 0, context, free, data);
	} else if (directives.incomplete || ranks_any_gone(&circle->ranks)) {
		free(data);
	} else if (circle->node_count == 1) {
		finish(circle, PMIX_SUCCESS, (struct bytes){ (const uint8_t *)data, size }, free,
		       data);
	} else {
		circle->directives = directives;
		circle->data = data;
		circle->size = size;
		if (mesh_if_open())
			exchange(circle);
		else
			uplink_after_sends(exchange_next, circle);
	}
}

static void expire(void *argument)
{
	struct circle *circle = argument;
	struct dconn *dc = mesh_await();

	if (dc && need_group(circle, dc) == DCONN_OK)
		dconn_group_expire(circle->group);
}

static void expire_next(void *circle)
{
	agent_post(expire, circle, 0);
}

bool fence_expire(const char *purpose, const pmix_proc_t procs[], size_t proc_count)
{
	struct circle *circle;

	pthread_mutex_lock(&fences.lock);
	circle = find_circle(purpose, procs, proc_count);
	pthread_mutex_unlock(&fences.lock);
	if (!circle || circle->node_count == 1)
		return false;
	if (mesh_if_open())
		expire(circle);
	else
		uplink_after_sends(expire_next, circle);
	return true;
}

const struct rank_set *fence_ranks(const pmix_proc_t procs[], size_t proc_count,
				   uint32_t *node_count)
{
	const struct circle *circle;

	pthread_mutex_lock(&fences.lock);
	circle = find_circle("", procs, proc_count);
	pthread_mutex_unlock(&fences.lock);
	*node_count = circle ? circle->node_count : 0;
	return circle ? &circle->ranks : NULL;
}

void fence_tell_head(void)
{
	struct circle *circle;

	pthread_mutex_lock(&fences.lock);
	while ((circle = SLIST_FIRST(&fences.untold))) {
		struct writer body = { 0 };

		SLIST_REMOVE_HEAD(&fences.untold, untold);
		circle->is_untold = false;
		write_raw(&body, &circle->id, sizeof(circle->id));
		write_u64(&body, circle->ended_count);
		uplink_send(SIDEBAND_FENCES_DONE, &body);
	}
	pthread_mutex_unlock(&fences.lock);
}
