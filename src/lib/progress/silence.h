/*
 * Finds a link that has gone silent, as behind a firewall that drops packets.
 *
 * While messages stay unconfirmed, we probe the link, and ask the peer by the sideband whether it
 * is alive. The link is dropped only if the peer answers there and still not on the link: at once
 * after an outage, since TCP may wait as long again before it retries, and else after the time that
 * a connect may take. So a peer that is merely stopped keeps its link, and an idle link costs
 * nothing. Time is counted in ticks, so that a stop of our own process counts as one second. The
 * timer rests while a check is unanswered.
 */
#ifndef DCONN_LIB_PROGRESS_SILENCE_H
#define DCONN_LIB_PROGRESS_SILENCE_H

#include <event2/util.h>

#include "lib/peer/peer.h"
#include "lib/wireup/control.h"

/* Progress thread, with no lock held. */
void silence_on_tick(evutil_socket_t fd, short what, void *argument);
void silence_on_check(struct peer *peer, const struct control_msg *check);
void silence_on_alive(struct peer *peer, const struct control_msg *alive);

#endif
