/*
 * Fault: libpmix keeps the last 512 events for 2 minutes, for ranks that register a handler late,
 * whatever their size. That can be 2 GiB in each agent. So large events are kept only within a
 * budget. Releases: 4.2 to 6.1. Test: flood.bats, which measures the agents.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_EVENT_CACHE_H
#define DCONN_AGENT_PMIX_COMPAT_EVENT_CACHE_H

#include <stdbool.h>
#include <stddef.h>

/* Counts the event, if libpmix may keep it. If not, give it PMIX_EVENT_DO_NOT_CACHE. Any thread. */
bool event_cache_admit(size_t size);

#endif
