/*
 * Brings steps into the root's job table on demand, and keeps other families' tables up to date.
 *
 * TOPIC_FIND_STEP to a peer has a namespace and DCONN_LOST_AFTER. The reply has the step's number,
 * its step_info, and the ranks that have ended. To an agent it is empty, and the reply is its
 * step's step_info.
 */
#ifndef DCONN_HEAD_SERVICES_STEP_SEARCH_H
#define DCONN_HEAD_SERVICES_STEP_SEARCH_H

#include "head/core/context.h"

enum search_result {
	STEP_FOUND,   /* it is in the job table */
	STEP_SOUGHT,  /* ask again at the head's next review */
	STEP_MISSING, /* no running step of this job has that namespace */
};

/* One at a time: another namespace ends the last search. */
enum search_result step_search(struct head *head, const char *nspace);
/* These two tell the peers of our own steps. `ranks` is the body of a TOPIC_RANKS_ENDED. */
void step_search_on_ranks_ended(struct head *head, uint32_t step, struct bytes ranks);
void step_search_on_step_ended(struct head *head, uint32_t step, bool has_failed);
void step_search_close(struct head *head);

/* TOPIC_FIND_STEP, TOPIC_STEP_FAILED and TOPIC_STEP_GONE, from a peer. */
head_service_fn step_search_serve, step_search_on_step_failed, step_search_on_step_gone;

#endif
