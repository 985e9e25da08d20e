/* A list of members, as groups, barriers, scatters and gathers take it. */
#ifndef DCONN_LIB_CORE_MEMBERS_H
#define DCONN_LIB_CORE_MEMBERS_H

#include "lib/core/instance.h"
#include "util/wire.h"

/* Checks a caller's list. On DCONN_OK, *index is this node's index in it. */
dconn_status members_find_self(const struct dconn *dc, const dconn_node *members, uint32_t count,
			       uint32_t *index);
/* A hash of a name and a list, the same on every node. `size` is 16 to 64. */
void members_digest(struct bytes name, const dconn_node *members, uint32_t count, uint8_t *digest,
		    size_t size);

#endif
