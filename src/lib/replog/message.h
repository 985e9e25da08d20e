/*
 * The messages among the candidates of a log. All have one form, with zeroes for what does not
 * apply:
 *
 *   digest (16)  capacity (4)  incarnation (4)  kind (4)  candidacy (4)  term (8)  nonce (8)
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

enum candidacy {
	CANDIDACY_STOPPED,   /* or not created */
	CANDIDACY_NO_QUORUM, /* it sees no majority, so it cannot lead */
	CANDIDACY_ELIGIBLE,
	CANDIDACIES,
};

enum log_msg_kind {
	LOG_MSG_HELLO,      /* candidacy. We have started: send your candidacy and request again */
	LOG_MSG_CANDIDACY,  /* candidacy */
	LOG_MSG_REQUEST,    /* term, nonce, extent. Asks for write access to the inbox */
	LOG_MSG_GRANT,      /* term, nonce, extent, inbox. If we are ahead, our last records */
	LOG_MSG_SUPERSEDED, /* term: we have promised this one, and take no earlier */
	LOG_MSG_COMMIT,     /* term, extent.committed */
	LOG_MSG_KINDS,
};

struct log_msg {
	struct log_id log;
	enum log_msg_kind kind;
	enum candidacy candidacy;
	uint64_t term;
	uint64_t nonce; /* random; identifies one request, its grant, and that grant's batches */
	struct extent extent;
	struct dconn_handle inbox;
	struct bytes records;
	uint32_t from; /* the index of the first record. It is derived, and not sent */
};

void log_msg_encode(const struct log_msg *msg, struct writer *writer);
/* False if it is malformed. The records point into the message. */
bool log_msg_decode(struct bytes message, struct log_msg *msg);
/* False if out of memory, or if the peer has failed. */
bool log_msg_send(struct peer *peer, const struct log_msg *msg);

#endif
