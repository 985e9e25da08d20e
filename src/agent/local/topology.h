/*
 * This node's CPUs, memory and devices. They are read once for all its ranks, and only when the
 * first of those has connected, so a step that never uses PMIx does not pay. libpmix's thread.
 */
#ifndef DCONN_AGENT_LOCAL_TOPOLOGY_H
#define DCONN_AGENT_LOCAL_TOPOLOGY_H

#include <hwloc.h>

#include "agent/codec/info_list.h"

/* For libpmix, which would otherwise read one as it starts. Before a second thread does. */
hwloc_topology_t topology_create(void);
/* Where the task at `index` in job_local_ranks() is bound. */
void topology_add_locality(struct info_list list, uint32_t index);
bool topology_is_shared(void);
/* These two add nothing unless it is shared. */
void topology_add_xml(struct info_list list);
/* For clients that can see the scratch directory: Open MPI fails if it cannot open the file. */
void topology_add_file(struct info_list list);

#endif
