/*
 * Control messages on their way in. dconn_sideband_input() checks and queues one on any thread, and
 * the progress thread applies it.
 */
#ifndef DCONN_LIB_PROGRESS_CONTROL_QUEUE_H
#define DCONN_LIB_PROGRESS_CONTROL_QUEUE_H

#include "lib/core/instance.h"

/* NULL if out of memory. */
struct notices *notices_create(struct dconn *dc);
/* Accepts NULL. */
void notices_destroy(struct notices *notices);

#endif
