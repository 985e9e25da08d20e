/*
 * Finds out whether anything listens at a peer's address.
 *
 * A provider that makes connections under its datagram endpoint tells nobody when one is refused:
 * a send just asks to be tried again, for ever. So we make a connection of our own, and look at how
 * it ends. Nothing is sent on it.
 */
#ifndef DCONN_OFI_KNOCK_H
#define DCONN_OFI_KNOCK_H

#include "address.h"

struct knock;

/* Whether this errno, or FI_ number, says that a peer is out of reach. */
bool knock_is_refusal(int error);
/* NULL if this provider gives no way to, or the attempt cannot be made. */
struct knock *knock_start(const struct fabric *fabric, const struct address *peer);
/* Such an errno; 0 if the peer is there, or nothing is known yet. */
int knock_refusal(struct knock *knock);
/* Accepts NULL. */
void knock_stop(struct knock *knock);

#endif
