/*
 * Liveness by counters, as the rest of the library sees it.
 *
 *   as the watched node  heartbeat.c: the counter, which advances while a watcher holds a lease
 *   as the watcher       poller.c: leases and reads    watch.c: rounds, and the public calls
 *   between them         lease.c: the messages
 */
#ifndef DCONN_LIB_HEARTBEAT_WATCH_H
#define DCONN_LIB_HEARTBEAT_WATCH_H

#include "lib/peer/peer.h"

/* NULL if out of memory. */
struct watches *watches_create(struct dconn *dc);
/* After the routes are closed, since until then one may read the counter. Accepts NULL. */
void watches_destroy(struct watches *watches);
/* Progress thread, unlocked. */
void watches_on_message(struct peer *peer, struct bytes message);

#endif
