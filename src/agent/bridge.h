/*
 * Lets a client with libpmix 5, such as Open MPI 5 from conda, use groups under libpmix 4.2.2.
 * Between the two, a construct's reply and a destruct's request gained the list of members, and
 * neither side looks at the other's release.
 *
 * libpmix has no hook for this, so the agent defines the two functions by which it packs and
 * unpacks, and adds the list to the one and takes it off the other. In a build for any other
 * libpmix they are not defined; run on any other, they only pass the calls on.
 */
#ifndef DCONN_AGENT_BRIDGE_H
#define DCONN_AGENT_BRIDGE_H

#include <pmix_common.h>
#include <sys/queue.h>

#include "util/wire.h"

/* A construct's reply, known by its context id. Part of its owner. */
struct bridged_reply {
	size_t id;
	const pmix_data_array_t *members; /* NULL until it is added */
	LIST_ENTRY(bridged_reply) pending;
};

/* Given what follows the namespace in a client's greeting. The latest client speaks for all. */
void bridge_on_greeting(struct bytes rest);
/* Whether replies need adding. These three: any thread. */
bool bridge_is_needed(void);
/* Until libpmix has sent it. Removing one that was never added is harmless. */
void bridge_add(struct bridged_reply *reply);
void bridge_remove(struct bridged_reply *reply);

#endif
