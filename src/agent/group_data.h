/*
 * What the members of a group gave to its construct. It is kept to the agent's end, since Open MPI
 * asks for it long after the group's destruct. Any thread.
 */
#ifndef DCONN_AGENT_GROUP_DATA_H
#define DCONN_AGENT_GROUP_DATA_H

#include "util/wire.h"

/* Of a rank of this step. Either part may be empty. */
struct member_data {
	uint32_t rank;
	struct bytes info;      /* its PMIX_GROUP_INFO, packed */
	struct bytes committed; /* as libpmix takes it for the answer to a fetch */
};

/* Copies it. */
void group_data_keep(uint64_t id, const struct member_data *data);
bool group_data_is_empty(void);
/* Empty if there is none. It stays valid. */
struct bytes group_data_info(size_t id, uint32_t rank);
/* Writes what the rank had committed by its latest construct, unless `data` is NULL. False if
 * nothing. */
bool group_data_committed(uint32_t rank, struct writer *data);

#endif
