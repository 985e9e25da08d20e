/*
 * Lets a client of PMIx 3 read data that was fetched for it from another step. libpmix
 * packs the values of such a get in its own encoding, and not in the client's.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_REPACK_H
#define DCONN_AGENT_PMIX_COMPAT_REPACK_H

#include "agent/pmix/compat/connection.h"

/* libpmix's thread. True if this is such a reply, which it has sent in the right encoding. */
bool repack_on_reply(const struct caller *caller, struct bytes body);

#endif
