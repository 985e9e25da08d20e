/*
 * Looks now and then at the PMIx clients that the agent has named, and wakes the agent if one of
 * them sleeps on a mutex. The agent decides whether that is a deadlock, so that root reads no
 * memory of the user's: see agent/local/deadlock.h. The monitor's thread.
 */
#ifndef DCONN_MONITOR_CLIENTS_H
#define DCONN_MONITOR_CLIENTS_H

#include "monitor/state.h"

/* For NOTE_WATCH_CLIENT. It replaces the rank's earlier client. */
void clients_watch(struct monitor *monitor, uint32_t rank, pid_t client);

#endif
