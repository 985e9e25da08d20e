/*
 * Remote memory: a node registers a region, and peers that hold its handle read and write it. The
 * owner's program takes no part. An access is native where the backend can keep the promises made
 * here, and otherwise goes by messages; the outcome is the same.
 *
 * The rules on threads are those of dconn.h.
 */
#ifndef DCONN_MEMORY_H
#define DCONN_MEMORY_H

#include <dconn/dconn.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DCONN_HANDLE_SIZE 32
/* This many accesses to one peer may be under way, or DCONN_QUEUE_BYTES. Then: DCONN_EFULL. */
#define DCONN_QUEUE_ACCESSES 4096

struct dconn_region;

/* Names a region and its owner, on every node and backend. Plain bytes: send them by any means. */
struct dconn_handle {
	uint8_t bytes[DCONN_HANDLE_SIZE];
};

enum dconn_region_flag {
	/*
	 * The region stays registered until dconn_close() returns, and all who hold its handle may
	 * write. As nothing is ever taken back, access is native on more backends.
	 */
	DCONN_REGION_PERMANENT = 1 << 0,
};

/*
 * Lets peers that hold the handle read the memory, which stays the caller's. `size` is not 0, and
 * `flags` is a set of enum dconn_region_flag. dconn_close() frees the regions that remain.
 */
dconn_status dconn_region_register(struct dconn *dc, void *base, size_t size, unsigned flags,
				   struct dconn_region **region);
struct dconn_handle dconn_region_handle(const struct dconn_region *region);

/* These three wait for no peer. For a permanent region they return DCONN_EINVAL. */

/* Lets a peer write. The owner itself needs no grant. */
dconn_status dconn_region_grant(struct dconn_region *region, dconn_node node);
/* Once it returns, no write of the peer's lands, not even the rest of one that had begun. */
dconn_status dconn_region_revoke(struct dconn_region *region, dconn_node node);
/* Frees the region. Once it returns, nothing touches the memory. Accepts NULL. */
dconn_status dconn_region_deregister(struct dconn_region *region);

/*
 * Accesses. If and only if the call returns DCONN_OK, `done` is called exactly once, and never from
 * inside the call. Its status is one of these, or DCONN_ENOMEM:
 *
 *   DCONN_OK         the data has landed
 *   DCONN_EBOUNDS    the access reaches outside the region
 *   DCONN_ESTALE     the handle names no region that is registered
 *   DCONN_EDENIED    this node may not write
 *   DCONN_EUNREACH   the owner has failed or is gone
 *   DCONN_ECANCELED  dconn_close() came first
 *
 * Accesses have no order, among themselves or with messages: to order two, wait for the first.
 * A write that was under way when its grant, its region or its peer went may have landed, wholly
 * or in part. One that was under way when its link ended may land twice: both times before `done`,
 * except in a permanent region.
 */

/* `data` is copied. */
dconn_status dconn_write(struct dconn *dc, const struct dconn_handle *handle, uint64_t offset,
			 const void *data, size_t size, dconn_done_fn *done, void *context);
/* `data` must last until `done`. It is filled just before, and only on success. */
dconn_status dconn_read(struct dconn *dc, const struct dconn_handle *handle, uint64_t offset,
			void *data, size_t size, dconn_done_fn *done, void *context);

/*
 * One access of `size` bytes at `offset` for each of a list of members, which is ascending and
 * includes the caller. Only the caller makes the call. handles[i] names a region of members[i].
 *
 * An access that fails, also with DCONN_EFULL, fails alone. `done` comes once all have ended, with
 * the status of the first in the list that failed. `statuses` gets that of each, and must last
 * until then; it may be NULL.
 */

/* Writes the i-th `size` bytes of `data` to members[i]. */
dconn_status dconn_scatter(struct dconn *dc, const dconn_node *members,
			   const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			   const void *data, size_t size, dconn_status *statuses,
			   dconn_done_fn *done, void *context);
/* Writes the same `size` bytes to every member. */
dconn_status dconn_multicast(struct dconn *dc, const dconn_node *members,
			     const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			     const void *data, size_t size, dconn_status *statuses,
			     dconn_done_fn *done, void *context);
/* Reads the i-th `size` bytes of `data` from members[i]. */
dconn_status dconn_gather(struct dconn *dc, const dconn_node *members,
			  const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			  void *data, size_t size, dconn_status *statuses, dconn_done_fn *done,
			  void *context);

#ifdef __cplusplus
}
#endif

#endif
