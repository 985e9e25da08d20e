/* Puts a head together from its parts, and takes it apart. The head's thread. */
#ifndef DCONN_HEAD_HEAD_H
#define DCONN_HEAD_HEAD_H

#include "head/core/context.h"

/* NULL on failure. */
struct head *head_create(const struct head_plan *plan, struct head_system system,
			 struct contact *contact, struct dconn_error *error);
/*
 * The step's tasks have ended. A spawned step tells the root. The root waits for its children,
 * unless it has failed. Then the head breaks its loop. A later call, with a signal that the
 * launcher got, ends the children.
 */
void head_close(struct head *head, int signal_number);
/*
 * Once no blocking call is left. Returns the status of the step's ending, which may be
 * ENDED_WITH_ZERO, or else the highest of its children, or 0.
 */
int head_destroy(struct head *head);

#endif
