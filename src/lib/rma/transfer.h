/* One call of the public API: an access for each of its handles, and one `done` for them all. */
#ifndef DCONN_LIB_RMA_TRANSFER_H
#define DCONN_LIB_RMA_TRANSFER_H

#include "lib/rma/state.h"

/* Calls `done` for the transfers that have ended, and frees them. With no lock held. */
void transfers_announce(struct memory *memory);

/* As dconn_read() and dconn_write(), but as background traffic, and never DCONN_EFULL. */
dconn_status transfer_read_in_background(struct dconn *dc, const struct dconn_handle *handle,
					 uint64_t offset, void *data, size_t size,
					 dconn_done_fn *done, void *context);
dconn_status transfer_write_in_background(struct dconn *dc, const struct dconn_handle *handle,
					  uint64_t offset, const void *data, size_t size,
					  dconn_done_fn *done, void *context);

#endif
