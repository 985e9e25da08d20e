/* What the facts so far say of a step's nodes, ranks and waits. It decides nothing. */
#ifndef DCONN_ERRMGR_EVIDENCE_H
#define DCONN_ERRMGR_EVIDENCE_H

#include <sys/queue.h>

#include "errmgr/fact.h"

struct known_wait {
	TAILQ_ENTRY(known_wait) by_age;
	LIST_ENTRY(known_wait) on_node;
	dconn_node node;
	struct wait_name name;
	struct rank_set ranks;
	uint64_t since_ms;
};

struct failed_link {
	STAILQ_ENTRY(failed_link) by_age;
	dconn_node from, to;
	char why[];
};

enum node_state {
	NODE_UNHEARD, /* its agent has not joined */
	NODE_UP,
	NODE_CLOSED, /* its agent seems to have ended */
	NODE_LOST,   /* given up, for good */
};

struct known_node {
	enum node_state state;
	struct progress progress;
	uint32_t ended_ranks, ended_tasks;
	uint32_t exits_when_heard; /* the step's `exit_count` at its agent's last message */
	LIST_HEAD(, known_wait) waits;
};

struct evidence {
	const struct layout *layout;
	struct known_node *nodes;
	struct rank_exit *exits; /* in the order of their news */
	uint32_t exit_count;
	uint32_t *exit_of; /* by rank: 1 + its place in `exits`; 0 while it runs */
	bool *is_given_up; /* by rank: the step goes on without it */
	TAILQ_HEAD(, known_wait) waits;
	STAILQ_HEAD(, failed_link) failed_links;
	void *fences_done;      /* a tsearch() tree */
	bool is_cancelled;      /* the launcher seems to be killing the step */
	enum protocol protocol; /* of the latest news */
};

/* The layout outlasts it. */
void evidence_init(struct evidence *evidence, const struct layout *layout);
void evidence_clear(struct evidence *evidence);
/* Ignores the kinds that are no evidence. */
void evidence_add(struct evidence *evidence, const struct fact *fact, uint64_t now_ms);
void evidence_forget_wait(struct evidence *evidence, struct known_wait *wait);
/* The step goes on without this rank, or node. */
void evidence_give_up(struct evidence *evidence, bool is_node, uint32_t id);

/* NULL while the rank runs. */
const struct rank_exit *evidence_exit_of(const struct evidence *evidence, uint32_t rank);
/*
 * The ranks that ended without finalizing and are not given up, in the order of their news: the
 * next one after `last`, or with NULL the first. It takes either those that the launcher had
 * signalled, or the others. NULL if there is none.
 */
const struct rank_exit *evidence_next_unfinalized(const struct evidence *evidence,
						  const struct rank_exit *last, bool signalled);
/* Whether all of the node's ranks have ended. A lost rank has, though its task may run on. */
bool evidence_ranks_ended(const struct evidence *evidence, dconn_node node);
bool evidence_tasks_ended(const struct evidence *evidence, dconn_node node);
/* Whether a rank that still runs listens for losses, as far as its node can tell. */
bool evidence_has_listener(const struct evidence *evidence);
/* Whether the wait needs one of the node's ranks. */
bool evidence_needs_node(const struct evidence *evidence, const struct known_wait *wait,
			 dconn_node node);
/* Whether this fence has ended on some node. It then had all its ranks. */
bool evidence_fence_ended(const struct evidence *evidence, const struct wait_name *fence);
/* Of the ranks that have ended so far, as a shell would give it. */
int evidence_highest_exit_code(const struct evidence *evidence);

#endif
