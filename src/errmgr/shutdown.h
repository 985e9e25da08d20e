/* Ending a step: one line, one status, and for the ranks SIGTERM and then SIGKILL. */
#ifndef DCONN_ERRMGR_SHUTDOWN_H
#define DCONN_ERRMGR_SHUTDOWN_H

#include "errmgr/state.h"

/* Every step that is ended is ended here. Only the first call counts. */
void end_step(struct errmgr *errmgr, const struct ending *ending);
/* A node or a rank. That ends a step that does not go on. `leader` decided it, or NO_NODE. */
void give_up(struct errmgr *errmgr, dconn_node leader, bool is_node, uint32_t id,
	     const struct ending *ending);
void shutdown_on_fault(struct errmgr *errmgr, dconn_node node, const struct ending *ending);
void shutdown_on_exit(struct errmgr *errmgr, const struct rank_exit *exit);
void shutdown_on_tasks_ended(struct errmgr *errmgr);
/* After every fact. */
void shutdown_advance(struct errmgr *errmgr, bool is_tick);

#endif
