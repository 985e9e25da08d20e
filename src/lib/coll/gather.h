/*
 * The messages of a collective, and the result of an allgather:
 *
 *   group (16)  incarnation (4)  kind (1)  collects (1)  status (1)  flags (1)  generation (8)
 *   the name of an exchange (16)
 *
 * If it collects, the size (4) of each member's part follows, and then the parts. Both are left
 * out if all parts are empty, so that costs what a barrier does. A node passes the root's message
 * on as it is, and the result points into it, so nothing is copied on the way down.
 */
#ifndef DCONN_LIB_COLL_GATHER_H
#define DCONN_LIB_COLL_GATHER_H

#include <dconn/backend.h>

#include "util/wire.h"

struct group_id {
	uint8_t bytes[16];
};

enum gather_kind {
	GATHER_UP,     /* the sender's whole subtree has arrived */
	GATHER_DOWN,   /* every member has arrived */
	GATHER_POISON, /* the group has failed, with `status` */
	GATHER_SKIP,   /* this attempt at an exchange has timed out */
	GATHER_CANCEL, /* a member that has confirmed asks for that */
	GATHER_KINDS,
};

struct gather_header {
	struct group_id group;
	uint32_t incarnation;
	enum gather_kind kind;
	bool collects;
	dconn_status status;
	uint64_t generation;
	bool is_exchange, has_limit;
	struct dconn_exchange_name name;
};

/* The contributions of consecutive members. It points into a message. */
struct parts {
	uint32_t count;
	struct bytes sizes, data; /* `sizes` may be empty if all are 0 */
};

bool gather_read_header(const struct dconn_blob *message, struct gather_header *header);
/* False unless the message holds exactly `count` parts. A barrier's holds 0. */
bool gather_read_parts(const struct dconn_blob *message, uint32_t count, struct parts *parts);
/* Builds a message from the parts in `runs`, in order. */
dconn_status gather_write(const struct gather_header *header, const struct parts *runs,
			  unsigned run_count, struct dconn_blob **message);
/* Takes a reference to the message, which `parts` points into. NULL if out of memory. */
struct dconn_gathered *gathered_create(struct dconn_blob *message, const struct parts *parts);

#endif
