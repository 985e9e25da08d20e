/*
 * Fault: libpmix reads and writes for all ranks in the encoding of the one that connected last. So
 * it misreads a program of PMIx 3 beside a later one, or the other way round.
 * Releases: 4.2 to 6.1. Test: stores.bats, "programs of PMIx 3 and of a later release".
 *
 * The filter serves data and collectives in each client's own encoding. Of the rest, finalize and
 * abort are mended here, and init in entry_queue.c. Any other call gets an error, and the user a
 * line.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_ENCODINGS_H
#define DCONN_AGENT_PMIX_COMPAT_ENCODINGS_H

#include "agent/pmix/compat/connection.h"

/* Before libpmix gets a rank's connection. Any thread. */
void encodings_on_accept(enum encoding encoding);
/* Whether ranks have used both. Any thread. */
bool encodings_are_mixed(void);

/* The rest run on libpmix's thread. */
void encodings_on_greeting(const struct greeting *client);
/* Whether libpmix would now misread this client. */
bool encodings_differ(const struct greeting *client);
/* As a request_fn, for a request of such a client that no other has taken. */
bool encodings_on_request(struct request *request, uint8_t command);
/* True if the message was in the wrong encoding, and has been replaced or dropped. */
bool encodings_on_message(const struct caller *caller, struct bytes body, bool is_reply);

#endif
