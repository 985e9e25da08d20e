/*
 * Chooses the route to one peer, from what has failed so far. Progress thread, with no lock held.
 */
#ifndef DCONN_LIB_PROGRESS_FALLBACK_H
#define DCONN_LIB_PROGRESS_FALLBACK_H

#include "lib/peer/peer.h"
#include "lib/wireup/control.h"

/* NULL if every route is ruled out or broken. */
struct route *fallback_choose(struct peer *peer);
/* The kind of failure that a refused dial on the current route is. */
enum failure fallback_classify_refusal(const struct peer *peer);
enum wireup_recourse fallback_recourse(const struct peer *peer, enum failure failure);
/*
 * The reason to give for a dropped link. We know only that the peer hung up, so its reason is
 * preferred. That comes by the sideband, and so may belong to the previous drop.
 */
const char *fallback_explain_drop(struct peer *peer, enum wireup_event_kind kind, const char *why);
/*
 * Records that the current route has failed. Returns the reasons for all routes that have failed,
 * valid until the next call.
 */
const char *fallback_on_failure(struct peer *peer, enum failure failure, const char *why);
/* Calls the user's `on_fallback` if a better route has failed. */
void fallback_on_connected(struct peer *peer);
/* Forgets every failure. */
void fallback_reset(struct fallback *fallback);

#endif
