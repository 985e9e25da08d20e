/*
 * Finds a link that has gone silent, as behind a firewall that drops packets.
 *
 * While messages stay unconfirmed, we probe the link, then check by the sideband that the peer's
 * endpoint is alive. Only if it answers there, and still not on the link, is the link given up. So
 * a peer that is merely stopped keeps its link, and an idle link costs nothing. Time is counted in
 * ticks, so that a pause of our own is one second. There are none while a check is unanswered.
 */
#ifndef DCONN_LIB_PROGRESS_SILENCE_H
#define DCONN_LIB_PROGRESS_SILENCE_H

#include <event2/util.h>

#include "lib/peer/peer.h"
#include "lib/wireup/control.h"

/* Progress thread, unlocked. */
/* The caller is about to leave. If the peer is alive and still lacks our messages, relay them. */
void silence_hurry(struct peer *peer);
void silence_on_tick(evutil_socket_t fd, short what, void *argument);
/* Asks by the sideband whether the peer is alive. False if out of memory. */
bool silence_send_check(struct peer *peer);
void silence_on_check(struct peer *peer, const struct control_msg *check);
void silence_on_alive(struct peer *peer, const struct control_msg *alive);

#endif
