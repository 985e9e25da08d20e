/*
 * Feeds events to a peer's wire-up state machine, and carries out the actions that it returns.
 * Progress thread, with no lock held.
 */
#ifndef DCONN_LIB_PROGRESS_CONNECT_H
#define DCONN_LIB_PROGRESS_CONNECT_H

#include <event2/util.h>

#include "lib/peer/peer.h"
#include "lib/progress/fallback.h"
#include "util/wire.h"

/* An event, and the contents of the message that caused it. */
struct connect_input {
	struct wireup_event event; /* only its kind and its attempts need be set */
	const char *route_name;    /* of a request */
	struct bytes address;
	struct dconn_link *link;
	enum failure failure;
	bool is_certain; /* that failure was no outage */
	const char *why; /* the reason to give the user if this ends in failure; never NULL */
};

/* False if the frame that brought the event is to be rejected. */
bool connect_apply(struct peer *peer, struct connect_input input);
/* For an event that does not come from a message. */
void connect_on(struct peer *peer, enum wireup_event_kind kind, const char *why);
/* The current link could not be made. */
void connect_on_failure(struct peer *peer, enum failure failure, const char *why);
/* The peer has answered a check. After an outage, a dial that is under way or has failed is
 * repeated. */
void connect_on_answer(struct peer *peer, bool was_late);
/* The peer has confirmed more messages. Goes on with a flush or a disconnect that waits for it. */
void connect_on_confirmed(struct peer *peer);
/* Closes the link as soon as the peer has confirmed every message. */
void connect_close_when_drained(struct peer *peer);
/* How long one attempt may take. */
unsigned connect_seconds(const struct dconn *dc);
/* The callback of `peer->tick`. */
void connect_on_tick(evutil_socket_t fd, short what, void *argument);

#endif
