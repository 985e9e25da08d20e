/*
 * The error manager: the one place that decides to warn, to fail a wait, to give up a node or a
 * rank, and to end a step. It is a pure state machine, with no I/O and no clock: facts and the time
 * go in, and actions come out. The head runs it. So does the agents' leader while the head does not
 * answer, and a monitor that can reach neither.
 */
#ifndef DCONN_ERRMGR_ERRMGR_H
#define DCONN_ERRMGR_ERRMGR_H

#include "errmgr/action.h"

struct errmgr;

struct errmgr *errmgr_create(const struct errmgr_plan *plan);
void errmgr_destroy(struct errmgr *errmgr);

/* `now_ms` never falls. */
void errmgr_handle(struct errmgr *errmgr, const struct fact *fact, uint64_t now_ms);
/* Takes the oldest action that is due. False if there is none. */
bool errmgr_next_action(struct errmgr *errmgr, struct action *action);
/* While this holds, it needs a FACT_TICK every LIMIT_TICK_MS. In an idle job it never does. */
bool errmgr_needs_ticks(const struct errmgr *errmgr);

/* Whether the node seems to be still starting, so that its silence does not count. */
bool errmgr_is_late(const struct errmgr *errmgr, dconn_node node);

/* Whether the step has been ended, but its signals still wait for a rank that has aborted. */
bool errmgr_awaits_exit(const struct errmgr *errmgr);

/* The launcher's exit status, which may be ENDED_WITH_ZERO; 0 unless the step has been ended. */
int errmgr_status(const struct errmgr *errmgr);
const struct evidence *errmgr_evidence(const struct errmgr *errmgr);

#endif
