/* The head's port: takes each connection's hello, has its credential checked, and welcomes it. */
#ifndef DCONN_HEAD_CORE_ADMISSION_H
#define DCONN_HEAD_CORE_ADMISSION_H

#include "head/core/context.h"

/* Makes the step's keys, and listens. Whatever this returns, admission_close() cleans up. */
bool admission_open(struct head *head, struct contact *contact, struct dconn_error *error);
/* After the last blocking call has ended. */
void admission_close(struct head *head);

#endif
