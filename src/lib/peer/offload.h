/*
 * Takes the work on a large message off the progress thread, and gives it to the pool.
 *
 * The message keeps its place in its stream meanwhile, so no order is lost. What waits for the pool
 * is bounded: beyond the bound the progress thread does the work itself, and so reads no more.
 */
#ifndef DCONN_LIB_PEER_OFFLOAD_H
#define DCONN_LIB_PEER_OFFLOAD_H

#include "lib/peer/peer.h"

#define OFFLOAD_THREADS 2
/* The pool gets no more payloads once it has this much. */
#define OFFLOAD_MAX_BYTES ((size_t)32 << 20)

/* Both run on a thread of the pool. */
struct offload_steps {
	/* Runs without the peer's lock. It may use only the message's payload and checksum. */
	bool (*work)(struct message *message);
	/*
	 * Runs with the peer's lock, and is skipped if the stream has dropped the message
	 * meanwhile. Returns whether to wake the progress thread for this peer.
	 */
	bool (*finish)(struct peer *peer, struct message *message, bool succeeded);
};

/* Progress thread, with the peer's lock. False if the caller is to do the work itself. */
bool offload_start(struct peer *peer, struct message *message, const struct offload_steps *steps);

#endif
