/*
 * libpmix keeps the last 512 events for 2 minutes, for ranks that register a handler late.
 *
 * Faults: it does so whatever their size, which can be 2 GiB in each agent. And it never frees a
 * kept event that it has given to all of its targets. So each of those kinds is kept only within a
 * budget. Releases: 4.2 to 6.1. Test: flood.bats, which measures the agents.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_EVENT_CACHE_H
#define DCONN_AGENT_PMIX_COMPAT_EVENT_CACHE_H

#include "agent/codec/message.h"

/*
 * Counts the event, whose packed size is given, if libpmix may keep it. If not, give it
 * PMIX_EVENT_DO_NOT_CACHE. Any thread.
 */
bool event_cache_admit(pmix_status_t code, struct info_array info, size_t size);

#endif
