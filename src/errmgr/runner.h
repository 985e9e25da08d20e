/* Runs an error manager on an event loop: gives it the time, and passes on its actions. */
#ifndef DCONN_ERRMGR_RUNNER_H
#define DCONN_ERRMGR_RUNNER_H

#include "errmgr/errmgr.h"

struct event_base;

/* Part of its owner. The loop's thread only. */
struct runner {
	struct errmgr_plan plan;
	/* It may tell the runner more facts, but must not stop it. */
	void (*perform)(struct runner *runner, const struct action *action);
	struct errmgr *errmgr; /* NULL unless it is started */
	struct event *tick;
};

/* The owner has set the first two fields. */
void runner_start(struct runner *runner, struct event_base *events);
/* Harmless unless it is started. */
void runner_stop(struct runner *runner);
void runner_tell(struct runner *runner, const struct fact *fact);
/* Tells it all facts in a message from that node. It stops at one that is malformed. */
void runner_read(struct runner *runner, dconn_node node, struct reader *facts);

#endif
