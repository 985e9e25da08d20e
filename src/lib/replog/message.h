/*
 * The messages among the candidates of a log. All have one form, with zeroes for what does not
 * apply:
 *
 *   digest (16)  capacity (4)  incarnation (4)  kind (4)  presence (4)  term (8)  ticket (8)
 *   extent: term (8)  length (4)  committed (4)    inbox (32)  size (4)  records
 */
#ifndef DCONN_LIB_REPLOG_MESSAGE_H
#define DCONN_LIB_REPLOG_MESSAGE_H

#include <dconn/memory.h>

#include "lib/replog/store.h"

struct peer;

struct log_id {
	uint8_t digest[16]; /* of the name and the candidates */
	uint32_t capacity;
	uint32_t incarnation; /* how many with this digest the instance had before */
};

enum presence {
	PRESENCE_STOPPED,  /* or not created */
	PRESENCE_OUTVOTED, /* it sees no majority, so it cannot lead */
	PRESENCE_ELIGIBLE,
	PRESENCES,
};

enum memo_kind {
	MEMO_HELLO,      /* presence. We have started, and forgotten yours and your request */
	MEMO_PRESENCE,   /* presence */
	MEMO_REQUEST,    /* term, ticket, extent. Let us write */
	MEMO_GRANT,      /* term, ticket, extent, inbox. If we are ahead, our last records */
	MEMO_SUPERSEDED, /* term: we have promised this one, and take no earlier */
	MEMO_COMMIT,     /* term, extent.committed */
	MEMO_KINDS,
};

struct memo {
	struct log_id log;
	enum memo_kind kind;
	enum presence presence;
	uint64_t term;
	uint64_t ticket; /* random; names one request, its grant, and the batches under that */
	struct extent extent;
	struct dconn_handle inbox;
	struct bytes records;
	uint32_t from; /* the index of the first record. It is derived, and not sent */
};

void memo_encode(const struct memo *memo, struct writer *writer);
/* False if it is malformed. The records point into the message. */
bool memo_decode(struct bytes message, struct memo *memo);
/* False if out of memory, or if the peer has failed. */
bool memo_send(struct peer *peer, const struct memo *memo);

#endif
