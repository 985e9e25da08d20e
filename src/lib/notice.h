/* The wire-up messages that travel by the sideband. */
#ifndef DCONN_LIB_NOTICE_H
#define DCONN_LIB_NOTICE_H

#include "lib/instance.h"
#include "util/wire.h"

enum notice_kind {
	NOTICE_REQUEST, /* text: the backend's name */
	NOTICE_CLOSED,  /* text: why */
	NOTICE_FAILED,  /* text: why */
	NOTICE_KINDS,
};

struct notice {
	enum notice_kind kind;
	uint64_t ours, yours; /* attempts, as its sender sees them */
	const char *text;
	struct bytes address;
};

/* The notices that wait for the progress thread. NULL if out of memory. */
struct notices *notices_create(struct dconn *dc);
/* Accepts NULL. */
void notices_destroy(struct notices *notices);
/* Progress thread, unlocked. False if out of memory. */
bool notice_send(struct dconn *dc, dconn_node to, const struct notice *notice);

#endif
