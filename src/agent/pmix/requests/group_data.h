/*
 * The PMIX_GROUP_INFO that the members of a group gave to its construct. It is kept to the agent's
 * end, since Open MPI asks for it long after the group's destruct. Any thread.
 */
#ifndef DCONN_AGENT_PMIX_REQUESTS_GROUP_DATA_H
#define DCONN_AGENT_PMIX_REQUESTS_GROUP_DATA_H

#include "util/wire.h"

/* Copies it, unless it is empty or known. */
void group_data_keep(uint64_t id, uint32_t rank, struct bytes info);
/* Empty if there is none. It stays valid. */
struct bytes group_data_info(size_t id, uint32_t rank);

#endif
