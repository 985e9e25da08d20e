/*
 * Remote memory: what its parts share.
 *
 * Every access can go by messages, and the owner then judges it. When the owner has served one, and
 * the route can keep the region's promises, it offers the peer a key, and later accesses are
 * native. A key holds for one link. A native access that fails or loses its link is repeated by
 * messages, so an error always comes from the owner.
 *
 *   as the owner      region.c: the regions    permission.c: grants and windows    serve.c:
 * requests as the requester  transfer.c: the calls    access.c: one access            native.c:
 * keys as both           counter.c: what barriers write and poll
 *
 * One lock covers it all, and the functions of these parts need it unless they say otherwise. The
 * owner copies under that lock, which is how a revoke excludes a write by messages.
 */
#ifndef DCONN_LIB_RMA_STATE_H
#define DCONN_LIB_RMA_STATE_H

#include <sys/queue.h>

#include "lib/peer/peer.h"
#include "lib/rma/trailer.h"

TAILQ_HEAD(accesses, access);
STAILQ_HEAD(transfers, transfer);

/* What concerns one peer. Made on first use, and kept until dconn_close(). */
struct remote {
	LIST_ENTRY(remote) all;
	struct memory *memory;
	struct peer *peer;

	void *permissions; /* for our regions: a tsearch() tree */
	void *keys[MODES]; /* to its regions: tsearch() trees */

	struct accesses native, by_message; /* under way, oldest first */
	uint32_t access_count;              /* these two leave out the background */
	uint64_t access_bytes;
	LIST_HEAD(, native_raise) raises;
};

struct memory {
	struct dconn *dc;
	struct counters *counters;
	struct event *announce; /* has the progress thread call `done` for what has ended */

	pthread_mutex_t lock;
	void *regions; /* a tsearch() tree */
	struct remote **by_node;
	LIST_HEAD(, remote) remotes;
	LIST_HEAD(, dconn_barrier) barriers;
	struct transfers ended;
	uint64_t tickets;      /* how many were given out */
	uint64_t native_count; /* under way, but for background */
	struct {
		struct event *drained; /* NULL unless someone waits */
		uint64_t last_ticket, awaited;
	} drain;
};

static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t limit)
{
	return offset <= limit && size <= limit - offset;
}

#endif
