/*
 * Frames on their way out. A small one is copied into packets. A large one is copied, a chunk at a
 * time, to where the peer reads it. Under the transport's lock, but for verbs_send().
 */
#ifndef DCONN_VERBS_OUTBOX_H
#define DCONN_VERBS_OUTBOX_H

#include "packet.h"
#include "pool.h"

struct outbox {
	TAILQ_HEAD(, outgoing) frames;
	bool begun;  /* the first frame's FRAME packet is out, */
	size_t sent; /* and this much of its payload */
	unsigned credits;
	struct buffer *offers[MOST_OFFERS]; /* a ring */
	unsigned first_offer, offer_count;
	bool said_goodbye;
};

void verbs_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
		struct dconn_blob *payload);
void outbox_post(struct link *link);
/* The counts of a packet from the peer. False if they are more than it owes. */
bool outbox_on_counts(struct outbox *outbox, unsigned credits, unsigned pulled);
/* Discards the frames that have a payload. */
void outbox_keep_headers(struct outbox *outbox);
void outbox_clear(struct outbox *outbox);

#endif
