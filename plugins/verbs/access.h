/*
 * Reads and writes of a peer's windows, in pieces that pass through the pools. One that the peer's
 * device refuses halts both queue pairs, and so drops the link. All but verbs_access() need the
 * transport's lock.
 */
#ifndef DCONN_VERBS_ACCESS_H
#define DCONN_VERBS_ACCESS_H

#include <dconn/backend.h>

#include "pool.h"

/* Pieces complete in the order of posting, and so do accesses. */
struct accesses {
	TAILQ_HEAD(, access) in_order;
	struct access *next; /* the first with a piece left to post; NULL for none */
};

void verbs_access(struct dconn_link *base, const struct dconn_access *request);
void accesses_post(struct link *link);
/* May make an upcall. */
void accesses_on_piece(struct link *link, const struct buffer *buffer);
void accesses_clear(struct accesses *accesses);

#endif
