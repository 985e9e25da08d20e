/*
 * Tells an outage from a fault of one route. In an outage the sideband is held up too, because the
 * peer is stopped or the whole network is down. Progress thread, with no lock held.
 */
#ifndef DCONN_LIB_PROGRESS_OUTAGE_H
#define DCONN_LIB_PROGRESS_OUTAGE_H

#include "lib/peer/peer.h"

/* Asks by the sideband whether the peer is alive, unless we have. False if out of memory. */
bool outage_check(struct peer *peer);
/* Asks in any case. */
bool outage_check_again(struct peer *peer);
/* Takes the answer. True if it has taken so long that there was an outage. */
bool outage_on_answer(struct peer *peer);

#endif
