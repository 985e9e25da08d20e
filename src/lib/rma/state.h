/*
 * Remote memory: the state that its modules share.
 *
 * Every access can go by messages, and the owner of the region then checks and performs it. When
 * the owner has served one, and the backend has the capabilities that the region needs, it offers
 * the peer a key. Later accesses are native: the backend makes them, as RDMA. A key is valid for
 * one link. A native access that fails or loses its link is repeated by messages, so an error
 * always comes from the owner.
 *
 *   as the owner      region.c, registration.c: the regions    permission.c: grants and windows
 *                     serve.c: requests by message
 *   as the requester  transfer.c: the public calls    access.c: one access    native.c: keys
 *   as both           counter.c: what barriers write and poll
 *
 * One lock covers it all, and the functions of these modules need it unless they say otherwise. The
 * owner copies data under that lock, so no write by message can land after a revoke.
 */
#ifndef DCONN_LIB_RMA_STATE_H
#define DCONN_LIB_RMA_STATE_H

#include <sys/queue.h>

#include "lib/peer/peer.h"
#include "lib/rma/trailer.h"

TAILQ_HEAD(accesses, access);
STAILQ_HEAD(transfers, transfer);

/* The state for one peer. Made on first use, and kept until dconn_close(). */
struct remote {
	LIST_ENTRY(remote) all;
	struct memory *memory;
	struct peer *peer;

	void *permissions; /* for our regions: a tsearch() tree */
	void *keys[MODES]; /* to its regions: tsearch() trees */

	struct accesses native, by_message; /* under way, oldest first */
	uint32_t access_count;              /* these two do not count background accesses */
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
	LIST_HEAD(, dconn_barrier) barriers; /* coll/barrier.c keeps this list */
	struct transfers ended;
	uint64_t tickets;      /* how many were given out */
	uint64_t native_count; /* accesses under way, not counting background ones */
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
