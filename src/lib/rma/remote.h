/* The entry that remote memory keeps for each peer, and the messages that it sends there. */
#ifndef DCONN_LIB_RMA_REMOTE_H
#define DCONN_LIB_RMA_REMOTE_H

#include "lib/rma/state.h"

/* For a valid peer. NULL if out of memory. */
struct remote *remote_get(struct memory *memory, dconn_node node);
/* Sends `data` with the trailer, and releases it. NULL fails: see trailer_blob_create(). */
dconn_status remote_send(struct remote *remote, const struct trailer *trailer,
			 struct dconn_blob *data);
/*
 * A number for the current link, which is the same at both ends. 0 while no link is up. Needs the
 * peer's lock, or the progress thread.
 */
uint64_t remote_link_serial(const struct remote *remote);

#endif
