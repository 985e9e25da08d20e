/*
 * Fault: libpmix sends data from another step in its own encoding, which a PMIx 3 client cannot
 * read. Releases: 4.2 to 6.1. Test: collectives.bats, with clients that pack as PMIx 3.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_REPACK_H
#define DCONN_AGENT_PMIX_COMPAT_REPACK_H

#include "agent/pmix/compat/connection.h"

/* libpmix's thread. True if the reply had that fault, and a re-encoded one has been sent. */
bool repack_on_reply(const struct caller *caller, struct bytes body);

#endif
