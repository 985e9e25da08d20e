/*
 * The error manager: the one place that decides to warn, to fail a wait, to give up a node or a
 * rank, and to end a step. It is a pure state machine, with no I/O and no clock: facts and the time
 * go in, and actions come out. The head runs it. So does the agents' leader while the head does not
 * answer, and a monitor that can reach neither.
 */
#ifndef DCONN_ERRMGR_ERRMGR_H
#define DCONN_ERRMGR_ERRMGR_H

#include "errmgr/evidence.h"

struct errmgr;

/* It outlasts the error manager. */
struct errmgr_plan {
	const struct layout *layout;
	const char *step_name;
	bool goes_on;      /* without the ranks and nodes that are lost */
	unsigned grace_ms; /* from SIGTERM to SIGKILL; with 0, only SIGKILL is sent */
};

enum action_kind {
	ACTION_WARN,      /* print ending.cause */
	ACTION_PING,      /* node: ask its agent for a sign of life */
	ACTION_FAIL_WAIT, /* node, id: that get can find nothing */
	ACTION_LOSE, /* is_node, id, ending: it is given up. node: whose FACT_LOSS, or NO_NODE */
	ACTION_END,  /* ending, whose cause is empty if it needs no line. Once, and no loss follows
		      */
	ACTION_SIGNAL, /* id: after that, send all tasks this signal */
};

struct action {
	enum action_kind kind;
	dconn_node node;
	uint32_t id;
	bool is_node;
	struct ending ending;
};

struct errmgr *errmgr_create(const struct errmgr_plan *plan);
void errmgr_destroy(struct errmgr *errmgr);

/* `now_ms` never falls. */
void errmgr_handle(struct errmgr *errmgr, const struct fact *fact, uint64_t now_ms);
/* Takes the oldest action that is due. False if there is none. */
bool errmgr_next_action(struct errmgr *errmgr, struct action *action);
/* While this holds, it needs a FACT_TICK every LIMIT_TICK_MS. In an idle job it never does. */
bool errmgr_needs_ticks(const struct errmgr *errmgr);

/* The launcher's exit status, which may be ENDED_WITH_ZERO; 0 unless the step has been ended. */
int errmgr_status(const struct errmgr *errmgr);
const struct evidence *errmgr_evidence(const struct errmgr *errmgr);

#endif
