/* Which route to try with one peer, from what has failed so far. Progress thread, unlocked. */
#ifndef DCONN_LIB_PROGRESS_FALLBACK_H
#define DCONN_LIB_PROGRESS_FALLBACK_H

#include "lib/peer/peer.h"
#include "lib/wireup/control.h"

/* NULL if every route is ruled out or broken. */
struct route *fallback_choose(struct peer *peer);
/* For when the current route is about to fail, and there is no time to try the others. */
void fallback_leave_only_relay(struct peer *peer);
/* What to make of a dial that was refused on the current route. */
enum failure fallback_classify_refusal(const struct peer *peer);
enum wireup_recourse fallback_recourse(const struct peer *peer, enum failure failure);
/*
 * The reason to give for a link that dropped. The peer's is better than ours, which is only that it
 * hung up; but it comes by the sideband, so it may be that of the drop before.
 */
const char *fallback_explain_drop(struct peer *peer, enum wireup_event_kind kind, const char *why);
/* The current route has failed. Returns the reasons of all that did, valid until the next call. */
const char *fallback_on_failure(struct peer *peer, enum failure failure, const char *why);
/* Tells the caller if the route is a lesser one. */
void fallback_on_connected(struct peer *peer);
/* Forgets every failure. */
void fallback_reset(struct fallback *fallback);

#endif
