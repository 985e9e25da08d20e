/* The regions that this node owns. */
#ifndef DCONN_LIB_RMA_REGION_H
#define DCONN_LIB_RMA_REGION_H

#include "lib/rma/state.h"

enum region_kind {
	REGION_ORDINARY,
	REGION_PERMANENT,
	REGION_COUNTERS, /* permanent, and the library's own */
};

struct dconn_region {
	struct region_id id; /* first: the key of the tree */
	struct memory *memory;
	enum region_kind kind;
	uint8_t *base;
	size_t size;

	LIST_HEAD(, permission) permissions;
	/* By route, for all peers. Only those of a permanent region are writable. */
	struct window *windows[MAX_ROUTES];
};

/* NULL if out of memory. */
struct dconn_region *region_create(struct memory *memory, enum region_kind kind, void *base,
				   size_t size);
/* NULL if there is none. */
struct dconn_region *region_find(struct memory *memory, const struct region_id *id);

/*
 * The range must be in bounds. One aligned word is copied atomically, since the owner may poll it.
 */
void region_load(const struct dconn_region *region, uint64_t offset, uint8_t *data, size_t size);
void region_store(struct dconn_region *region, uint64_t offset, const uint8_t *data, size_t size);

#endif
