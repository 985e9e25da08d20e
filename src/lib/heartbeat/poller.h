/*
 * Reads a peer's counter, for all here who watch it. At most one read and one request for a lease
 * are under way to a peer, however long it is silent and however often a watch takes it up anew.
 * Progress thread, without the peer's lock or the memory's.
 */
#ifndef DCONN_LIB_HEARTBEAT_POLLER_H
#define DCONN_LIB_HEARTBEAT_POLLER_H

#include <dconn/memory.h>

#include "lib/peer/peer.h"

/* One watcher's count of one peer's silence. Starts as { 0 }. */
struct detector {
	bool begun;
	unsigned silent_rounds;
	uint64_t moves; /* the poller's, at the last round */
	uint64_t renew_at_ms;
};

/* Ends one round and begins the next. False for the first call, which has none to end. */
bool detector_next_round(struct detector *detector, struct peer *peer, unsigned round_ms);

void poller_on_answer(struct peer *peer, const struct dconn_handle *counter);

#endif
