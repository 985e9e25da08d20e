/*
 * Messages on their way in: checked, put in order, delivered and confirmed.
 *
 * A message counts as received only once its checksum is good. After a bad one the link is dropped,
 * and the next link's replay brings the message again. If that keeps failing, the sender's wire-up
 * runs out of restarts, and so moves to another backend or gives up.
 */
#ifndef DCONN_LIB_PROGRESS_RECEIVE_H
#define DCONN_LIB_PROGRESS_RECEIVE_H

#include "lib/peer/peer.h"

/* Progress thread, with no lock held. */

/* Takes a message or a receipt that has been authenticated. */
void receive_frame(struct peer *peer, const struct frame *frame, struct dconn_blob *payload);
/* Delivers the messages that the pool has checked, and drops the link if one was corrupt. */
void receive_catch_up(struct peer *peer);

#endif
