/*
 * Reads a peer's heartbeat counter, for all the watches and logs on this node. At most one read and
 * one lease request are under way to a peer, however long it is silent. Progress thread, without
 * the peer's lock or the memory's.
 */
#ifndef DCONN_LIB_HEARTBEAT_POLLER_H
#define DCONN_LIB_HEARTBEAT_POLLER_H

#include <dconn/memory.h>

#include "lib/peer/peer.h"

/*
 * A failure detector: one watcher's count of the rounds that one peer was silent. Starts as { 0 }.
 */
struct detector {
	bool begun;
	unsigned silent_rounds;
	uint64_t moves; /* the poller's `moves` at the last round */
	uint64_t renew_at_ms;
};

/* Ends one round and begins the next. False for the first call, which has none to end. */
bool detector_next_round(struct detector *detector, struct peer *peer, unsigned round_ms);

void poller_on_answer(struct peer *peer, const struct dconn_handle *counter);

#endif
