/*
 * The head cannot tell a node that died before it joined from one that is slow to start. The
 * launcher can, and ends the step. But a step that goes on merely loses the node, and no news of
 * that reaches the head. So while ranks of such a step are active and a node is late, the head asks
 * the launcher now and then whether the job still has it.
 */
#ifndef DCONN_HEAD_CORE_LATE_NODES_H
#define DCONN_HEAD_CORE_LATE_NODES_H

#include "head/core/context.h"

void late_nodes_open(struct head *head);
/* After each message. */
void late_nodes_review(struct head *head);
/* Once no blocking call is left. */
void late_nodes_close(struct head *head);

#endif
