/* Sleeps on the completion channel and on the device's events, and hands on what they bring. */
#ifndef DCONN_VERBS_PROGRESS_H
#define DCONN_VERBS_PROGRESS_H

#include <dconn/backend.h>

bool progress_start(struct dconn_transport *transport, struct dconn_error *error);
/* Gives lingering links the rest of their time, with no event loop. Also after a failed start. */
void progress_finish(struct dconn_transport *transport);

#endif
