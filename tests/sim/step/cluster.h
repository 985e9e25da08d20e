/* The simulated step: what its seed has chosen, and what has really happened to each part. */
#ifndef DCONN_SIM_STEP_CLUSTER_H
#define DCONN_SIM_STEP_CLUSTER_H

#include "agent/core/agent.h"
#include "monitor/reporter.h"
#include "step/process.h"

#define MOST_HOSTS 20
#define MOST_RANKS 64 /* so that a set of ranks is a word */
#define CANDIDATES 3  /* the first nodes, which elect a leader */
#define RANK_BIT(number) (UINT64_C(1) << (number))

enum scenario {
	SCENARIO_HEALTHY,  /* only pauses, cuts and resets that are short enough */
	SCENARIO_DEATHS,   /* those, and deaths */
	SCENARIO_TAKEOVER, /* the head is stopped or cut off, and then comes one death */
	SCENARIO_LAUNCH,   /* one node is cut off, stopped or dead before it can join */
};

struct rank {
	uint32_t number;
	struct host *host;
	uint32_t position; /* in the script */
	uint32_t entered;  /* how many of the script's operations it has begun */
	uint32_t commits;
	enum rank_phase phase;
	sim_time initialized_at;
	bool has_ended;
	bool has_failed; /* it has crashed, aborted or exited early */

	/* Of the call that it is blocked in. */
	const char *call; /* NULL if there is none */
	uint64_t needs;   /* ranks */
	sim_time called_at, limit;
	uint32_t target;
};

/* A compute node. */
struct host {
	dconn_node id;
	uint64_t ranks;
	struct process agent_process, monitor_process;
	struct agent agent;
	bool is_silenced;    /* it has vanished, or was paused or cut off for too long */
	bool is_isolated;    /* cut off for good, also from the launcher's controller */
	bool is_removed;     /* from the job, by the launcher */
	bool is_signalled;   /* by the launcher */
	uint64_t lost_ranks; /* of which its ranks have been told */
};

struct cluster {
	enum scenario scenario;
	struct host *late_host; /* in SCENARIO_LAUNCH */
	struct layout layout;
	bool goes_on;
	enum watching watching;
	bool ranks_listen; /* for losses */
	sim_time lost_after;
	struct host hosts[MOST_HOSTS];
	struct rank ranks[MOST_RANKS]; /* dealt out in turn, so rank N is on node N */
	struct process head_process;
};

extern struct cluster cluster;

#define FOR_EACH_HOST(each)                        \
	for (struct host * (each) = cluster.hosts; \
	     (each) < cluster.hosts + cluster.layout.node_count; (each)++)
#define FOR_EACH_RANK(each)                        \
	for (struct rank * (each) = cluster.ranks; \
	     (each) < cluster.ranks + cluster.layout.rank_count; (each)++)

/* Also sets the scene, whose last node is the head's. Starts no process. */
void cluster_choose(void);
struct host *cluster_random_host(void);
struct rank *cluster_random_rank(void);
uint64_t cluster_all_ranks(void);
/* Whether all nodes are to be watched, and not only those that a call waits for. */
bool cluster_is_watched(void);
/* Whether the tasks of all these ranks have ended. */
bool cluster_have_ended(uint64_t ranks);

static inline struct host *host_of(struct agent *agent)
{
	return CONTAINER_OF(agent, struct host, agent);
}

static inline bool rank_is_in(const struct rank *rank, uint64_t ranks)
{
	return ranks & RANK_BIT(rank->number);
}

#endif
