#include "agent/core/losses.h"

#include <signal.h>

#include "agent/core/mesh.h"
#include "util/log.h"

struct losses {
	pthread_mutex_t lock; /* for the first two, which only the main thread changes */
	uint32_t *ranks;      /* in the order of their loss */
	uint32_t count;
	bool *is_lost, *is_down; /* by rank and by node */
};

/* Pages that are never written cost nothing. */
void losses_init(struct agent *agent)
{
	const struct layout *layout = &agent->job.layout;

	agent->losses = NEW(struct losses, PTHREAD_MUTEX_INITIALIZER,
			    must(calloc(layout->rank_count, sizeof(uint32_t))), 0,
			    must(calloc(layout->rank_count, sizeof(bool))),
			    must(calloc(layout->node_count, sizeof(bool))));
}

static void lose_rank(struct agent *agent, uint32_t rank)
{
	struct losses *losses = agent->losses;

	if (losses->is_lost[rank])
		return;
	losses->is_lost[rank] = true;
	pthread_mutex_lock(&losses->lock);
	losses->ranks[losses->count++] = rank;
	pthread_mutex_unlock(&losses->lock);
	agent->host->on_loss(agent, false, rank);
}

/* A node that hears of its own loss was cut off, and the others have gone on without it. */
static void lose_node(struct agent *agent, dconn_node node)
{
	const struct rank_list ranks = layout_ranks_on(&agent->job.layout, node);

	if (agent->losses->is_down[node])
		return;
	agent->losses->is_down[node] = true;
	log_warn("%s is lost; step %s goes on without it", agent->job.layout.hosts[node],
		 agent->job.step_name);
	if (node == agent->job.auth.node) {
		agent->host->signal_tasks(agent, SIGKILL);
		return;
	}
	if (mesh_if_open(agent))
		dconn_peer_gone(mesh_if_open(agent), node);
	for (uint32_t i = 0; i < ranks.count; i++)
		lose_rank(agent, ranks.ranks[i]);
	agent->host->on_loss(agent, true, node);
}

void losses_add(struct agent *agent, bool is_node, uint32_t id)
{
	(is_node ? lose_node : lose_rank)(agent, id);
}

bool losses_touch(const struct agent *agent, const struct rank_set *ranks)
{
	struct losses *losses = agent->losses;
	bool is_touched = false;

	pthread_mutex_lock(&losses->lock);
	for (uint32_t i = 0; i < losses->count && !is_touched; i++)
		is_touched = rank_set_has(ranks, losses->ranks[i]);
	pthread_mutex_unlock(&losses->lock);
	return is_touched;
}
