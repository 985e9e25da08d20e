#include "agent/core/losses.h"

#include <pmix.h>
#include <pthread.h>
#include <stdlib.h>

#include "agent/coll/fence.h"
#include "agent/core/agent.h"
#include "agent/core/mesh.h"
#include "agent/data/dmodex.h"
#include "agent/local/tasks.h"

static struct {
	pthread_mutex_t lock; /* only the main thread changes the rest */
	uint32_t *ranks;      /* in the order of their loss */
	uint32_t count;
	bool *is_lost; /* by rank; NULL until the first loss */
} losses = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* libpmix reads it until it calls back. */
struct news {
	pmix_proc_t proc;
	pmix_info_t info[2];
};

static void free_news(pmix_status_t status, void *news)
{
	free(news);
}

/* For this node's ranks alone, since every agent does the same. */
static void notify(pmix_status_t code, struct news *news)
{
	if (PMIx_Notify_event(code, NULL, PMIX_RANGE_LOCAL, news->info, COUNT_OF(news->info),
			      free_news, news) != PMIX_SUCCESS)
		free(news);
}

static struct news *news_from(dconn_node node)
{
	struct news *news = must(calloc(1, sizeof(*news)));

	news->info[0] = (pmix_info_t){
		PMIX_HOSTNAME, .value = { PMIX_STRING, .data.string = agent.job.layout.hosts[node] }
	};
	return news;
}

static void lose_rank(uint32_t rank)
{
	struct news *news;

	if (losses_include(rank))
		return;
	pthread_mutex_lock(&losses.lock);
	if (!losses.is_lost) {
		losses.is_lost = must(calloc(agent.job.layout.rank_count, sizeof(*losses.is_lost)));
		losses.ranks = must(calloc(agent.job.layout.rank_count, sizeof(*losses.ranks)));
	}
	losses.is_lost[rank] = true;
	losses.ranks[losses.count++] = rank;
	pthread_mutex_unlock(&losses.lock);

	news = news_from(agent.job.layout.node_of[rank]);
	PMIX_LOAD_PROCID(&news->proc, agent.job.nspace, rank);
	news->info[1] = (pmix_info_t){ PMIX_EVENT_AFFECTED_PROC,
				       .value = { PMIX_PROC, .data.proc = &news->proc } };
	notify(LOSS_STATUS, news);
}

/*
 * A node that hears of its own loss was cut off, and is back. The others have gone on
 * without it.
 */
static void lose_node(dconn_node node)
{
	static bool *is_down; /* by node */
	struct rank_list ranks = layout_ranks_on(&agent.job.layout, node);
	struct news *news;

	if (!is_down)
		is_down = must(calloc(agent.job.layout.node_count, sizeof(*is_down)));
	if (is_down[node])
		return;
	is_down[node] = true;
	if (node == agent.job.auth.node) {
		tasks_kill();
		return;
	}
	mesh_on_node_gone(node);
	for (uint32_t i = 0; i < ranks.count; i++)
		lose_rank(ranks.ranks[i]);
	news = news_from(node);
	news->info[1] = (pmix_info_t){ PMIX_NODEID, .value = { PMIX_UINT32, .data.uint32 = node } };
	notify(PMIX_EVENT_NODE_DOWN, news);
}

/* The events go first, so that a rank whose fence fails can know why. */
void losses_apply(const struct decision *decision)
{
	for (uint32_t i = 0; i < decision->count; i++) {
		if (decision->losses[i].is_node)
			lose_node(decision->losses[i].id);
		else
			lose_rank(decision->losses[i].id);
	}
	fence_on_losses();
	fetch_on_losses();
}

bool losses_include(uint32_t rank)
{
	bool lost;

	pthread_mutex_lock(&losses.lock);
	lost = losses.is_lost && losses.is_lost[rank];
	pthread_mutex_unlock(&losses.lock);
	return lost;
}

bool losses_touch(const struct rank_set *ranks)
{
	bool touched = false;

	pthread_mutex_lock(&losses.lock);
	for (uint32_t i = 0; i < losses.count && !touched; i++)
		touched = rank_set_has(ranks, losses.ranks[i]);
	pthread_mutex_unlock(&losses.lock);
	return touched;
}
