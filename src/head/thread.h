/* Runs a head on a thread of the launcher, over TCP. For the launcher's own thread to call. */
#ifndef DCONN_HEAD_THREAD_H
#define DCONN_HEAD_THREAD_H

#include "head/core/context.h"

struct head_thread;

/* NULL on failure. The launcher may fork at once. */
struct head_thread *head_start(const struct head_plan *plan, struct contact *contact,
			       struct dconn_error *error);
/* After the step's tasks. Waits for the steps that were spawned, and returns as head_destroy(). */
int head_stop(struct head_thread *thread);

#endif
