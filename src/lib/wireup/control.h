/* Control messages: what nodes send by the sideband to set up, check and close their links. */
#ifndef DCONN_LIB_WIREUP_CONTROL_H
#define DCONN_LIB_WIREUP_CONTROL_H

#include "lib/core/frame.h"
#include "lib/core/instance.h"
#include "util/wire.h"

/* How an attempt failed. The node that saw it tells the other, so both try the same thing next. */
enum failure {
	FAILURE_OF_ROUTE,
	FAILURE_OF_DIRECTION, /* the other node may be able to dial */
	FAILURE_BY_TIMEOUT,
	FAILURE_FOR_GOOD,    /* the sender has given up on the receiver */
	FAILURE_OF_OPTIONAL, /* the route does not start on that node; the peer need not warn */
	FAILURES,
};

enum control_kind {
	CONTROL_REQUEST,     /* text: the route's name. bytes: our address there */
	CONTROL_CLOSED,      /* we have closed the link. text: why */
	CONTROL_FAILED,      /* text: why. number: an enum failure */
	CONTROL_PRE_REQUEST, /* send us a request, so that we dial */
	CONTROL_CHECK,       /* our link seems silent: is your endpoint alive? */
	CONTROL_ALIVE,       /* number: how many of your messages we have */
	/*
	 * bytes: a frame's header and a piece of its payload. ours: the piece's offset. number: the
	 * payload's size
	 */
	CONTROL_RELAY,
	CONTROL_BYPASS, /* the same, for a message that belongs to no link */
	CONTROL_KINDS,
};

struct control_msg {
	enum control_kind kind;
	uint64_t ours, yours; /* attempt numbers, from the sender's point of view */
	uint64_t number;
	const char *text;
	struct bytes bytes;
};

/* Progress thread, with no lock held. False if out of memory. */
bool control_send(struct dconn *dc, dconn_node to, const struct control_msg *msg);
/* Likewise, for a frame, which goes in pieces of this kind. */
bool control_send_frame(struct dconn *dc, dconn_node to, enum control_kind kind,
			const uint8_t header[DCONN_HEADER_SIZE], const struct dconn_blob *payload);

enum assembly {
	ASSEMBLY_OPEN, /* more is to come, or the piece did not fit */
	ASSEMBLY_WHOLE,
	ASSEMBLY_NO_MEMORY,
};

/*
 * Adds a piece, which has a header at least, to *payload. That is the caller's, and NULL while it
 * is empty. The pieces of one frame arrive in a row, since the sideband keeps the order of each
 * pair.
 */
enum assembly control_assemble(struct dconn_blob **payload, const struct control_msg *piece);

/* False if it is malformed, or is not from a peer to this node. *msg points into `bytes`. */
bool control_decode(const struct dconn *dc, struct bytes bytes, dconn_node *from,
		    struct control_msg *msg);

#endif
