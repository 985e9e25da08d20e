/*
 * A client's first message, which says who it is and how it packs.
 *
 * It also gives the client's user and group as the client sees them, and libpmix refuses a rank
 * whose ids are not the agent's. In a user namespace they are not. The gate has asked the kernel
 * who the client is, so its word is replaced.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_GREETING_H
#define DCONN_AGENT_PMIX_COMPAT_GREETING_H

#include "agent/codec/message.h"

/* Where a client reads the job: see data/stores.h. */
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
 * Reads the body, and puts the agent's ids into a rank's. False, with nothing changed, unless the
 * client's messages can be read.
 */
bool greeting_take(uint8_t *body, size_t size, struct greeting *greeting);

#endif
