/* The monitor's thread: watches the tasks and the agent. */
#ifndef DCONN_MONITOR_WATCH_H
#define DCONN_MONITOR_WATCH_H

#include "monitor/state.h"

bool watch_prepare(struct monitor *monitor);
/* Any thread. */
void watch_remove_dirs(const struct monitor *monitor);
/* After the thread has stopped. */
void watch_free(struct monitor *monitor);

#endif
