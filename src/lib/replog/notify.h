/* Calls the user's callbacks of a log. While it is started, one event makes them all, in order. */
#ifndef DCONN_LIB_REPLOG_NOTIFY_H
#define DCONN_LIB_REPLOG_NOTIFY_H

#include <event2/util.h>

#include "lib/replog/state.h"

/* Whether we lead, and `on_leader` has been told of this term. */
bool notify_names_us(const struct dconn_log *log);
/* Arranges to call `done` for the entry that is appended next. False if out of memory. */
bool notify_await_append(struct dconn_log *log, dconn_done_fn *done, void *context);
/* Fails the appends that are not committed. */
void notify_fail_appends(struct dconn_log *log, dconn_status status);
/* Wakes the progress thread if there is something to tell. */
void notify_review(struct dconn_log *log);

/* Call these with no lock held. */
/* The callback of `log->notify`. */
void notify_on_wake(evutil_socket_t fd, short what, void *argument);
/* Calls `done` for appends that were taken from a log, and frees them. */
void appends_end(struct appends *appends);

#endif
