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

enum notice_kind {
	NOTICE_REQUEST,     /* text: the route's name. bytes: our address there */
	NOTICE_CLOSED,      /* our endpoint was removed. text: why */
	NOTICE_FAILED,      /* text: why. number: an enum failure */
	NOTICE_PRE_REQUEST, /* send us a request, so that we dial */
	NOTICE_CHECK,       /* our link seems silent: is your endpoint alive? */
	NOTICE_ALIVE,       /* number: how many of your messages we have */
	NOTICE_RELAY,       /* bytes: a header, and from offset `ours` a payload of size `number` */
	NOTICE_KINDS,
};

struct notice {
	enum notice_kind kind;
	uint64_t ours, yours; /* attempts, as its sender sees them */
	uint64_t number;
	const char *text;
	struct bytes bytes;
};

/* Progress thread, unlocked. False if out of memory. */
bool notice_send(struct dconn *dc, dconn_node to, const struct notice *notice);
/* False if it is malformed, or is not from a peer to this node. *notice points into `bytes`. */
bool notice_decode(const struct dconn *dc, struct bytes bytes, dconn_node *from, struct notice *notice);

#endif
