/* Remote memory, as the rest of the library sees it. state.h describes how it works. */
#ifndef DCONN_LIB_RMA_MEMORY_H
#define DCONN_LIB_RMA_MEMORY_H

#include <dconn/memory.h>

#include "lib/peer/peer.h"

/* NULL if out of memory. */
struct memory *memory_create(struct dconn *dc);
/*
 * Cancels the accesses and withdraws the windows: after the progress thread has ended, and before
 * links and routes are closed. Accepts NULL.
 */
void memory_close(struct memory *memory);
/* Call it after the routes are closed: until then a device may write to a counter. Accepts NULL. */
void memory_destroy(struct memory *memory);

/* Progress thread, with no lock held. */
void memory_on_message(struct peer *peer, struct dconn_blob *message);
/*
 * The link was hung up, and may have been replaced already. Repeats its native accesses by message.
 */
void memory_on_link_lost(struct peer *peer);
void memory_on_peer_failed(struct peer *peer);
/*
 * The silence timer watches only messages. So while native accesses to the peer are under way, this
 * sends a message each way, and a dead link is found by that.
 */
void memory_probe_link(struct peer *peer);
/* The `accessed` upcall of struct dconn_host. */
void memory_on_accessed(struct dconn_host *host, struct dconn_link *link, uint64_t ticket,
			bool done);

#endif
