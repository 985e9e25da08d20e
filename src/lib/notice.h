/* The wire-up messages that travel by the sideband. */
#ifndef DCONN_LIB_NOTICE_H
#define DCONN_LIB_NOTICE_H

#include "lib/instance.h"
#include "util/wire.h"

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

/* The notices that wait for the progress thread. NULL if out of memory. */
struct notices *notices_create(struct dconn *dc);
/* Accepts NULL. */
void notices_destroy(struct notices *notices);
/* Progress thread, unlocked. False if out of memory. */
bool notice_send(struct dconn *dc, dconn_node to, const struct notice *notice);

#endif
