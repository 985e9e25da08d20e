/* Remote memory, as the rest of the library sees it. memory/state.h tells how it works. */
#ifndef DCONN_LIB_MEMORY_H
#define DCONN_LIB_MEMORY_H

#include <dconn/memory.h>

#include "lib/peer.h"

/* NULL if out of memory. */
struct memory *memory_create(struct dconn *dc);
/*
 * Cancels the accesses and withdraws the windows: after the progress thread has ended, and before
 * links and routes are closed. Accepts NULL.
 */
void memory_close(struct memory *memory);
/* After the routes are closed, since until then one may write to a counter. Accepts NULL. */
void memory_destroy(struct memory *memory);

/*
 * Activates `drained` once the native accesses that are under way have ended or become messages.
 * NULL cancels. Progress thread.
 */
void memory_drain(struct memory *memory, struct event *drained);

/* As dconn_read() and dconn_write(), but as background traffic, and never DCONN_EFULL. */
dconn_status memory_read_in_background(struct dconn *dc, const struct dconn_handle *handle,
				       uint64_t offset, void *data, size_t size,
				       dconn_done_fn *done, void *context);
dconn_status memory_write_in_background(struct dconn *dc, const struct dconn_handle *handle,
					uint64_t offset, const void *data, size_t size,
					dconn_done_fn *done, void *context);

/* Progress thread, unlocked. */
void memory_on_message(struct peer *peer, struct dconn_blob *message);
/* The peer's link was hung up, and a new one may be there already. Its accesses will never end. */
void memory_on_link_lost(struct peer *peer);
void memory_on_peer_failed(struct peer *peer);
/* While native accesses to the peer last, a message goes each way, whose silence is theirs. */
void memory_stand_in(struct peer *peer);
/* The host's upcall. */
void memory_on_accessed(struct dconn_host *host, struct dconn_link *link, uint64_t ticket,
			bool done);

#endif
