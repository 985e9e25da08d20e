/*
 * What a watcher and the node that it watches say to each other. Each request gets one answer.
 *
 *   kind (4)  round_ms (4)  counter (32)
 */
#ifndef DCONN_LIB_HEARTBEAT_LEASE_H
#define DCONN_LIB_HEARTBEAT_LEASE_H

#include <dconn/memory.h>

#include "util/wire.h"

#define MOST_ROUND_MS 60000

struct peer;

enum lease_kind {
	LEASE_REQUEST, /* keep your counter moving, for a watcher with this round */
	LEASE_ANSWER,  /* the counter's handle; all zeroes if it could not be registered */
	LEASE_KINDS,
};

struct lease {
	enum lease_kind kind;
	uint32_t round_ms;
	struct dconn_handle counter;
};

static inline bool round_is_valid(unsigned round_ms)
{
	return round_ms >= 1 && round_ms <= MOST_ROUND_MS;
}

/* How long a lease lasts. The 200 ms allow for late timers, which lengthen a short round. */
static inline unsigned lease_ms(unsigned round_ms)
{
	return 8 * round_ms + 200;
}

/* False if it is malformed. */
bool lease_decode(struct bytes message, struct lease *lease);
/* False if out of memory, or if the peer has failed. */
bool lease_send(struct peer *peer, const struct lease *lease);

#endif
