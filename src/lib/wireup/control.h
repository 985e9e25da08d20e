/* The wire-up messages that travel by the sideband. */
#ifndef DCONN_LIB_WIREUP_CONTROL_H
#define DCONN_LIB_WIREUP_CONTROL_H

#include "lib/core/instance.h"
#include "util/wire.h"

/* How an attempt failed. The node that saw it tells the other, so both draw one conclusion. */
enum failure {
	FAILURE_OF_ROUTE,
	FAILURE_OF_DIRECTION, /* the other node may be able to dial */
	FAILURE_BY_TIMEOUT,
	FAILURE_FOR_GOOD,    /* the node has given the other up */
	FAILURE_OF_OPTIONAL, /* an optional route does not start on that node */
	FAILURES,
};

enum control_kind {
	CONTROL_REQUEST,     /* text: the route's name. bytes: our address there */
	CONTROL_CLOSED,      /* our endpoint was removed. text: why */
	CONTROL_FAILED,      /* text: why. number: an enum failure */
	CONTROL_PRE_REQUEST, /* send us a request, so that we dial */
	CONTROL_CHECK,       /* our link seems silent: is your endpoint alive? */
	CONTROL_ALIVE,       /* number: how many of your messages we have */
	CONTROL_RELAY, /* bytes: a header, and from offset `ours` a payload of size `number` */
	CONTROL_KINDS,
};

struct control_msg {
	enum control_kind kind;
	uint64_t ours, yours; /* attempts, as its sender sees them */
	uint64_t number;
	const char *text;
	struct bytes bytes;
};

/* Progress thread, unlocked. False if out of memory. */
bool control_send(struct dconn *dc, dconn_node to, const struct control_msg *msg);
/* False if it is malformed, or is not from a peer to this node. *control message points into
 * `bytes`. */
bool control_decode(const struct dconn *dc, struct bytes bytes, dconn_node *from,
		    struct control_msg *msg);

#endif
