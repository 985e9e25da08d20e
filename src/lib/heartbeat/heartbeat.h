/* This node's counter. It is registered on first need, and advances while a lease lasts. */
#ifndef DCONN_LIB_HEARTBEAT_HEARTBEAT_H
#define DCONN_LIB_HEARTBEAT_HEARTBEAT_H

#include "lib/peer/peer.h"

/* NULL if out of memory. */
struct beacon *beacon_create(struct dconn *dc);
/* Accepts NULL. */
void beacon_destroy(struct beacon *beacon);
/* Progress thread. `round_ms` is valid. */
void beacon_on_request(struct beacon *beacon, struct peer *watcher, unsigned round_ms);

#endif
