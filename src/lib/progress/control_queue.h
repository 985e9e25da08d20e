/*
 * Control messages on their way in. dconn_sideband_input() checks and queues one on any thread, and
 * the progress thread applies it.
 */
#ifndef DCONN_LIB_PROGRESS_CONTROL_QUEUE_H
#define DCONN_LIB_PROGRESS_CONTROL_QUEUE_H

#include "lib/core/instance.h"

/* NULL if out of memory. */
struct control_queue *control_queue_create(struct dconn *dc);
/* Applies what has arrived, ahead of its turn. Progress thread, with no lock held. */
void control_queue_drain(struct control_queue *queue);
/* Accepts NULL. */
void control_queue_destroy(struct control_queue *queue);

#endif
