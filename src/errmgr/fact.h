/* What an error manager is told, and its form on the wire. */
#ifndef DCONN_ERRMGR_FACT_H
#define DCONN_ERRMGR_FACT_H

#include "job/ending.h"
#include "job/layout.h"
#include "job/rank_set.h"
#include "job/rank_state.h"

/* In place of a node: the fact is of the head's own, or of another step. */
#define NO_NODE UINT32_MAX

enum fact_kind {
	/* From a node. */
	FACT_READY,       /* its agent has opened a backend, so its silence can count */
	FACT_PROGRESS,    /* progress */
	FACT_UNSTARTED,   /* ranks: its own that have not called PMIx_Init, in answer to a ping */
	FACT_HELD_UP,     /* ranks: a call over those has long waited there for such a rank */
	FACT_EXIT,        /* exit */
	FACT_WAIT,        /* wait, ranks: a call there has lasted, and needs those */
	FACT_WAIT_OVER,   /* wait.id */
	FACT_FENCES_DONE, /* wait.group, and in wait.generation how far its fences are there */
	FACT_UNREACHABLE, /* subject, why: no connection to that node can be made */
	FACT_SILENCE, /* subject, silent_ms, limit_ms: it waits for that node, and hears nothing */
	FACT_AWAITED, /* ranks, limit_ms: a call across steps still needs those; none means all */
	FACT_FAULT,   /* ending: the step cannot go on. With no cause, the user has had the line */
	FACT_LOSS,    /* subject, is_node, ending: the agents' leader has given it up */

	/* From the error manager's host. */
	FACT_FIRST_LOCAL,
	FACT_ALIVE = FACT_FIRST_LOCAL, /* the node's agent has joined, or sent something */
	FACT_CLOSED,      /* the kernel has closed its connection, as a process's end does */
	FACT_BROKEN,      /* its connection was reset or has timed out, so its silence can count */
	FACT_REMOVED,     /* the launcher has taken the node out of the job */
	FACT_TICK,        /* time has passed */
	FACT_TASKS_ENDED, /* the launcher has seen the last task end */
};

enum wait_kind {
	WAIT_FENCE, /* also a connect or a group's call, within the step */
	WAIT_GET,
	WAIT_REQUEST, /* a spawn, a lookup, or any call across steps: the RPC layer fails those */
	WAIT_KINDS,
};

/* A hash of a fence's nodes. */
struct fence_group {
	uint8_t bytes[16];
};

struct wait_name {
	uint32_t id; /* unique on its node */
	enum wait_kind kind;
	struct fence_group group; /* of a fence */
	uint64_t generation;      /* of a fence: see agent/coll/node_group.h */
	bool is_broken;           /* a fence that can no longer end, since a link has failed */
};

/* It owns nothing. Its kind says which fields are set. */
struct fact {
	enum fact_kind kind;
	dconn_node node; /* who says so; not on the wire */
	struct progress progress;
	struct rank_exit exit;
	struct wait_name wait;
	struct rank_set ranks;
	uint32_t subject;
	bool is_node;
	uint32_t silent_ms, limit_ms;
	const char *why;
	const struct ending *ending;
};

void fact_write(const struct fact *fact, struct writer *writer);
/*
 * Reads one fact, which points into the input and into `ending`. False if it is malformed, or names
 * what the layout lacks. Whatever this returns, the caller frees the fact's ranks.
 */
bool fact_read(struct fact *fact, struct ending *ending, struct reader *reader,
	       const struct layout *layout);

#endif
