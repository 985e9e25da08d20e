/* This node's heartbeat: a counter, registered on first need, that advances while a lease lasts. */
#ifndef DCONN_LIB_HEARTBEAT_HEARTBEAT_H
#define DCONN_LIB_HEARTBEAT_HEARTBEAT_H

#include "lib/peer/peer.h"

/* NULL if out of memory. */
struct heartbeat *heartbeat_create(struct dconn *dc);
/* Accepts NULL. */
void heartbeat_destroy(struct heartbeat *heartbeat);
/* Progress thread. `round_ms` is valid. */
void heartbeat_on_request(struct heartbeat *heartbeat, struct peer *watcher, unsigned round_ms);

#endif
