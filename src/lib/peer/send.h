/*
 * Messages on their way out: checksummed, numbered, written, and written again to a new link.
 *
 * The sending thread does all that itself, except that the progress thread leaves a large message
 * to the pool. Later messages may then reach the link first, and the receiver restores the order.
 */
#ifndef DCONN_LIB_PEER_SEND_H
#define DCONN_LIB_PEER_SEND_H

#include "lib/peer/peer.h"

/*
 * Queues a message, and connects if need be. Any thread, without the peer's lock. Takes a reference
 * to `payload`, which must not change. Only CHANNEL_USER is subject to the queue's limit.
 */
dconn_status peer_send(struct dconn *dc, dconn_node node, enum channel channel,
		       struct dconn_blob *payload);
/* The same, for a payload whose checksum is known. */
dconn_status peer_send_summed(struct dconn *dc, dconn_node node, enum channel channel,
			      struct dconn_blob *payload, uint32_t checksum);
/*
 * Sends what was written, and frees the writer. False if out of memory, or if the peer
 * has failed.
 */
bool peer_send_written(struct peer *peer, enum channel channel, struct writer *writer);

/* These need the lock, and do nothing while there is no link. */
void peer_write_frame(struct peer *peer, struct frame frame, struct dconn_blob *payload);
void peer_write_receipt(struct peer *peer);
/* Writes all that is not confirmed to a link that has just come up. */
void peer_replay(struct peer *peer);

/* Asks the peer to confirm what it has. Progress thread, with the lock. */
void peer_probe(struct peer *peer);

/*
 * Sends the peer a receipt if we owe one, and asks for one if it owes us. Returns the value that
 * `stream.confirmed` must reach, or 0 if it has confirmed all. Progress thread, without the lock.
 */
uint64_t peer_settle(struct peer *peer);

#endif
