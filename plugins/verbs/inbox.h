/*
 * Frames on their way in. A frame is delivered once it is whole, so a small one may overtake the
 * reads of a large one. Under the transport's lock.
 */
#ifndef DCONN_VERBS_INBOX_H
#define DCONN_VERBS_INBOX_H

#include "packet.h"
#include "pool.h"

/* An offer of the peer's, and where its bytes belong. */
struct pull {
	struct incoming *frame;
	struct place place;
	size_t offset, size;
};

struct inbox {
	struct incoming
		*current; /* the frame that the next packet continues; NULL between frames */
	struct pull pulls[MOST_OFFERS]; /* a ring; reads complete in the order of posting */
	unsigned first_pull, pull_count, pulls_posted;
	unsigned credits_owed, pulls_owed;
};

/* These two may make an upcall. */
void inbox_on_packet(struct link *link, const uint8_t *bytes, size_t size);
void inbox_on_pulled(struct link *link, const struct buffer *buffer);
/* Posts the reads of what the peer has offered. */
void inbox_pull(struct link *link);
void inbox_clear(struct inbox *inbox);

#endif
