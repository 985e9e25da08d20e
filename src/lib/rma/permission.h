/*
 * What one peer may do with one of our regions, and the windows through which it does so natively.
 * A window is a backend's registration of the region, with its key.
 *
 * All readers on one route share a window. Each writer of an ordinary region has a window of its
 * own, so a revoke disturbs neither another writer nor that peer's reads.
 */
#ifndef DCONN_LIB_RMA_PERMISSION_H
#define DCONN_LIB_RMA_PERMISSION_H

#include "lib/rma/region.h"

/* False if out of memory. */
bool permission_grant(struct dconn_region *region, struct remote *remote);
void permission_revoke(struct dconn_region *region, struct remote *remote);
bool permission_allows(const struct dconn_region *region, struct remote *remote, enum mode mode);

/*
 * Sends the peer a key, once for each link, if the route can give native access to the region. True
 * if it did. Progress thread.
 */
bool permission_offer_key(struct dconn_region *region, struct remote *remote, enum mode mode);
/* Takes that key back. If it had a window of its own, no access with it lands from now on. */
void permission_retract_key(struct dconn_region *region, struct remote *remote, enum mode mode);
/* Takes back all of the peer's keys, so that a write that it repeats cannot land again later. */
void permissions_on_link_lost(struct remote *remote);

/* Takes back all keys to the region, and ends its grants. */
void permissions_destroy(struct dconn_region *region);
void permissions_withdraw_shared(struct dconn_region *region);

#endif
