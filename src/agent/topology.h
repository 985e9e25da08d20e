/* This node's CPUs, and where the tasks are bound. Main thread. */
#ifndef DCONN_AGENT_TOPOLOGY_H
#define DCONN_AGENT_TOPOLOGY_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_PACKAGE_RANK UINT16_MAX

struct binding {
	hwloc_bitmap_t cpus;   /* NULL if the task may run anywhere */
	uint16_t package_rank; /* among the ranks in its package; none if it spans several */
};

/* Before a second thread starts. */
void topology_load(void);
hwloc_topology_t topology_get(void);
/* After the check-ins. Also spreads the agent from the CPUs of one task to those of all. */
void topology_find_bindings(void);
/* Of the task at `index` in job_local_ranks(). */
const struct binding *topology_binding(uint32_t index);
/* By the launcher's count of CPUs, or by those on which the tasks may really run. */
bool topology_is_oversubscribed(void);

#endif
