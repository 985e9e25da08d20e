/*
 * The reply to a get: a status, and blocks that each have a rank's name and some entries. The
 * client stores those, and then looks again for its key. Any thread.
 */
#ifndef DCONN_AGENT_PMIX_REQUESTS_REPLY_H
#define DCONN_AGENT_PMIX_REQUESTS_REPLY_H

#include "agent/pmix/compat/connection.h"

/* Of a rank, or of PMIX_RANK_WILDCARD. */
struct reply_block {
	uint32_t rank;
	struct bytes entries;
};

void reply_with_blocks(const struct caller *caller, const char *nspace,
		       const struct reply_block blocks[], size_t count);
/* With one block, of this step. Frees the entries. */
void reply_with_entries(const struct caller *caller, uint32_t rank, struct writer *entries);
/* Adds what the job's description says of a rank of this step. */
void reply_add_attributes(struct writer *entries, uint32_t rank);

#endif
