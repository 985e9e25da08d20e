/* Watches the nodes that this one waits for, and reports those that are silent to the head. */
#ifndef DCONN_AGENT_CORE_SENTRY_H
#define DCONN_AGENT_CORE_SENTRY_H

#include <dconn/watch.h>

/* Replaces the nodes. Main thread. */
void sentry_watch(const dconn_node *nodes, uint32_t count);

#endif
