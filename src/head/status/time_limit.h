/* The plan's time limit. When it has passed, the step's status is printed, and the family ended. */
#ifndef DCONN_HEAD_STATUS_TIME_LIMIT_H
#define DCONN_HEAD_STATUS_TIME_LIMIT_H

#include "head/core/context.h"

void time_limit_start(struct head *head);
/* Before the router closes, which answers a survey that is still open. */
void time_limit_stop(struct head *head);

#endif
