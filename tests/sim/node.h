/* A simulated process, with one instance of libdconn. */
#ifndef DCONN_SIM_NODE_H
#define DCONN_SIM_NODE_H

#include <sys/queue.h>

#include <dconn/backend.h>

#include "agenda.h"
#include "network/medium.h"

enum life {
	LIFE_ALIVE,
	LIFE_KILLED,   /* its host lives on, and resets its connections */
	LIFE_VANISHED, /* nothing is heard of it again */
};

struct node {
	dconn_node id;
	enum life life;
	struct dconn *dc; /* NULL once it has crashed */
	bool *given_up;   /* by peer: the library has called it unreachable */
	bool *told_gone;  /* by peer: the launcher has */
	/* Set by the workload that sends messages. */
	void (*on_message)(struct node *node, dconn_node from, const uint8_t *data, size_t size);

	unsigned pauses; /* so far */
	sim_time paused_until;
	sim_time clock_offset;
	struct event_base *loop;
	LIST_HEAD(, thread) threads;

	struct dconn_transport *transports[BACKENDS]; /* NULL until opened */
	sim_time *sideband_due;                       /* by peer: when its latest bytes arrive */
	bool lost_links;                              /* to a fault */
};

/* Whose code runs. Whoever calls the library from outside a node's threads sets it first. */
extern struct node *running_node;

void node_open(struct node *node);
/* Not from the node's own threads. The instance is closed, with no word to its peers. */
void node_crash(struct node *node, enum life how);

static inline bool node_is_alive(const struct node *node)
{
	return node->life == LIFE_ALIVE;
}

/* Whether one has crashed or given up the other, so that calls which need both may fail. */
bool nodes_are_parted(const struct node *a, const struct node *b);
/* Whether that is so, or a firewall may keep them apart for good. */
bool nodes_may_stay_apart(const struct node *a, const struct node *b);

#endif
