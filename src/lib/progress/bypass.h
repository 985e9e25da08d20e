/*
 * Sends a peer's unconfirmed messages by the sideband too, for a node that is about to exit. Unlike
 * the relay this needs no wire-up, and so no answer: the peer may be stopped or cut off until we
 * have gone. It drops what it has had by the link. Progress thread, with no lock held.
 */
#ifndef DCONN_LIB_PROGRESS_BYPASS_H
#define DCONN_LIB_PROGRESS_BYPASS_H

#include "lib/peer/peer.h"
#include "lib/wireup/control.h"

/* Sends each message at most once, up to the last that is not background. False if out of memory.
 */
bool bypass_send(struct peer *peer);
/* Takes a CONTROL_BYPASS. */
void bypass_on_piece(struct peer *peer, const struct control_msg *piece);

#endif
