/* What a seed has chosen for the whole run, and the nodes. */
#ifndef DCONN_SIM_SCENE_H
#define DCONN_SIM_SCENE_H

#include "node.h"

#define MOST_NODES 64

struct scene {
	uint32_t node_count;
	struct node *nodes;
	/* The pace of the run: the round of watches and logs, and the measure of faults. */
	sim_time round;
	sim_time calm; /* no fault begins or lasts beyond this, but for a firewall */

	char backends[64]; /* as dconn_options_set_backends() takes them */
	bool fallback;
	unsigned connect_seconds;
	size_t pool_threshold;
};

/* An ascending list of nodes. */
struct members {
	uint32_t count;
	dconn_node *ids;
};

extern struct scene scene;

/* Opens no node. */
void scene_choose(void);
unsigned scene_round_ms(void);
struct node *scene_random_node(void);
struct node *scene_random_peer(const struct node *node);
/* `count` of the nodes, or all if there are fewer. */
struct members scene_random_members(uint32_t count);
/* A member with itself is a pair too. */
bool members_have_pair(struct members members,
		       bool (*test)(const struct node *a, const struct node *b));
struct members members_alive(struct members members);

#endif
