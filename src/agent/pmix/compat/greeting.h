/*
 * Fault: libpmix refuses a rank whose first message, the greeting, has other user and group ids
 * than the agent's, as in a user namespace. gate.c has checked the real ids, so these are
 * overwritten. Releases: 4.2 to 6.1. Test: gate.bats, "ranks that see themselves under other ids
 * form one job".
 *
 * The greeting also tells the agent who the client is, and how it encodes its messages.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_GREETING_H
#define DCONN_AGENT_PMIX_COMPAT_GREETING_H

#include "agent/codec/message.h"

/* Where a client reads the job: see store/stores.h. */
enum store {
	STORE_HASH,
	STORE_DS21,
	STORE_SHMEM2,
};

struct greeting {
	bool is_tool;
	uint32_t rank;    /* unless it is a tool */
	uint32_t release; /* of its libpmix: see RELEASE() */
	enum encoding encoding;
	enum store store;
};

/*
 * Reads the body, and puts the agent's ids into a rank's. False, with `body` unchanged, if the
 * client uses an encoding that the agent cannot read.
 */
bool greeting_take(uint8_t *body, size_t size, struct greeting *greeting);

#endif
