/*
 * Finds out what the step's ranks are doing. It asks all nodes through a tree. A silent node hides
 * those below it, so in a second round each that is missing is asked by itself. Stacks take longer,
 * and are gathered in that round, through a tree of the nodes that have answered.
 *
 * It tells the error manager nothing, so a question cannot change how the step ends.
 */
#ifndef DCONN_HEAD_STATUS_SURVEY_H
#define DCONN_HEAD_STATUS_SURVEY_H

#include <jansson.h>

#include "head/core/context.h"
#include "status/gather.h"

/* `answer` is as in status/answer.h, and lasts for the call. */
typedef void status_answer_fn(struct head *head, void *context, json_t *answer);

/* Calls `done` once, on the head's thread, within the question's limit or as the head closes. */
void status_ask(struct head *head, struct status_question question, status_answer_fn *done,
		void *context);

/* TOPIC_STATUS: a question. Reply: the answer, as text. */
head_service_fn status_serve;

#endif
