/*
 * Barriers with a step that is not of the sender's family, or that its agent does not know.
 *
 * A request is as for barrier.h, with two differences. It begins with the agent's
 * DCONN_LOST_AFTER. And a step is given by its namespace, an enum step_knowledge and its ranks.
 * Ranks that reach MAX_RANKS stand for all.
 *
 * The root holds it until all those steps are in its job table, and describes the new ones to the
 * agent. The barrier itself is kept by the root of the first step that it names.
 */
#ifndef DCONN_HEAD_SERVICES_JOB_BARRIER_H
#define DCONN_HEAD_SERVICES_JOB_BARRIER_H

#include "head/core/context.h"

/* TOPIC_JOB_BARRIER. */
head_service_fn job_barrier_serve, job_barrier_cancel;
/* Passes on the requests whose steps have been found, and fails those whose steps never will be. */
void job_barrier_review(struct head *head);
void job_barrier_close(struct head *head);

#endif
