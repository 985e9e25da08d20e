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
	/* Set by the workload that sends messages. */
	void (*on_message)(struct node *node, dconn_node from, const uint8_t *data, size_t size);

	sim_time paused_until; /* 0 if it was never paused */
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

/* Whether what one sends to the other may be lost for good. */
static inline bool nodes_are_parted(const struct node *a, const struct node *b)
{
	return !node_is_alive(a) || !node_is_alive(b) || a->given_up[b->id] || b->given_up[a->id];
}

#endif
