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
/* Call it after the routes are closed: until then a device may read the counter. Accepts NULL. */
void watches_destroy(struct watches *watches);
/* Progress thread, with no lock held. */
void watches_on_message(struct peer *peer, struct bytes message);

#endif
