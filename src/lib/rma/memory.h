/* Remote memory, as the rest of the library sees it. memory/state.h tells how it works. */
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
/* After the routes are closed, since until then one may write to a counter. Accepts NULL. */
void memory_destroy(struct memory *memory);

/* Progress thread, unlocked. */
void memory_on_message(struct peer *peer, struct dconn_blob *message);
/* The peer's link was hung up, and a new one may be there already. Its accesses will never end. */
void memory_on_link_lost(struct peer *peer);
void memory_on_peer_failed(struct peer *peer);
/* While native accesses to the peer last, a message goes each way, whose silence is theirs. */
void memory_probe_link(struct peer *peer);
/* The host's upcall. */
void memory_on_accessed(struct dconn_host *host, struct dconn_link *link, uint64_t ticket,
			bool done);

#endif
