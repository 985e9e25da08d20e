/* The error manager's state, for its own files. */
#ifndef DCONN_ERRMGR_STATE_H
#define DCONN_ERRMGR_STATE_H

#include "errmgr/action.h"
#include "errmgr/policy.h"
#include "util/must.h"

/* What the failure detector knows of a node. Unless said, times are on the running clock. */
struct suspicion {
	uint64_t counts_from_ms; /* since when its silence counts, on the real clock; 0 before */
	uint64_t reported_ms;    /* when another node last said that it waits for this one */
	uint64_t pinged_ms;      /* 0 unless a ping is unanswered */
	bool is_asked;           /* a verdict waits for its next message */

	/* As a watcher in the ring. */
	uint32_t limit_ms;        /* of its last report; 0 before */
	uint64_t stands_until_ms; /* that report holds for its new node, as the old one is lost */
};

/* See slow_start.h. Times are on the real clock. */
struct slow_start {
	struct rank_set *unstarted; /* by node, as each has named them; NULL until one has */
	struct rank_set held_up;    /* of a FACT_HELD_UP; empty if there is none */
	uint64_t held_up_ms;
	uint64_t asked_for_ms; /* when the wait began for which the late nodes were last pinged */
	bool has_warned;
};

enum stage {
	STAGE_RUNNING,
	STAGE_HELD,    /* an abort waits a moment, since an earlier failure would outrank it */
	STAGE_EXITING, /* ended; the signal waits for the rank that aborted to exit */
	STAGE_GRACE,   /* SIGTERM is sent */
	STAGE_DONE,    /* nothing is left to signal */
};

struct queued_action {
	STAILQ_ENTRY(queued_action) in_order;
	struct action action;
};

struct errmgr {
	const struct errmgr_plan *plan;
	struct evidence evidence;
	STAILQ_HEAD(, queued_action) actions;
	/* The running clock leaves out gaps between ticks, so a host that was stopped starts
	 * afresh. */
	uint64_t now_ms, running_ms;

	struct suspicion *suspicions; /* by node */
	dconn_node *ring; /* by node: the one that it watches, or NO_NODE. NULL until one does */
	uint64_t suspects_until_ms, all_awaited_ms;
	bool has_warned_of_silence, has_named_rank;
	struct slow_start slow_start;

	uint64_t review_ms; /* when the evidence is next looked at; 0 for never */
	enum verdict_kind held_kind;
	unsigned held_for_ms;
	uint64_t held_since_ms;

	enum stage stage;
	uint64_t stage_ends_ms, ended_at_ms;
	struct ending ending; /* while held or exiting */
	int status;
};

static inline void act(struct errmgr *errmgr, const struct action *action)
{
	struct queued_action *queued = NEW(struct queued_action, .action = *action);

	STAILQ_INSERT_TAIL(&errmgr->actions, queued, in_order);
}

#define WARN(errmgr, ...) \
	act(errmgr, &(struct action){ ACTION_WARN, .ending = ending_of("", __VA_ARGS__) })

#endif
