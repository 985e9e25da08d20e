/*
 * Finds out whether anything listens at a peer's address.
 *
 * A provider that makes connections under its datagram endpoint does not report a refused one: a
 * send just returns -FI_EAGAIN, for ever. So we make a connection of our own, and see how it ends.
 * Nothing is sent on it.
 */
#ifndef DCONN_OFI_PROBE_H
#define DCONN_OFI_PROBE_H

#include "address.h"

struct probe;

/* Whether this errno, or FI_ number, says that a peer is out of reach. */
bool probe_is_refusal(int error);
/* NULL if this provider cannot be probed, or the attempt cannot be made. */
struct probe *probe_start(const struct fabric *fabric, const struct address *peer);
/* The errno of a refusal; 0 if the peer is there, or nothing is known yet. */
int probe_refusal(struct probe *probe);
/* Accepts NULL. */
void probe_stop(struct probe *probe);

#endif
