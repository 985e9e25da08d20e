#include "agent/topology.h"

#include <errno.h>
#include <stdlib.h>

#include "agent/agent.h"
#include "agent/tasks.h"

static hwloc_topology_t topology;
static struct binding *bindings; /* as in job_local_ranks() */
static bool crowded;

/*
 * CPUs and memory only, as Linux tells them. hwloc's plugins would open the GPUs, and its x86
 * probe would visit every CPU; together they are most of a PMIx server's start. CPUs outside the
 * step's cpuset stay in, so that numbers mean the same as in the ranks' own topology.
 */
void topology_load(void)
{
	setenv("HWLOC_PLUGINS_PATH", "", 1);
	if (hwloc_topology_init(&topology) != 0)
		agent_cannot("", "start hwloc (%s)", strerror(errno));
	hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
	hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
	if (hwloc_topology_load(topology) != 0)
		agent_cannot("Try lstopo there.", "read its topology (%s)", strerror(errno));
}

hwloc_topology_t topology_get(void)
{
	return topology;
}

static uint16_t next_package_rank(hwloc_const_bitmap_t cpus, uint16_t *taken)
{
	hwloc_obj_t package = NULL;

	while ((package = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PACKAGE, package)))
		if (hwloc_bitmap_isincluded(cpus, package->cpuset))
			return taken[package->logical_index]++;
	return NO_PACKAGE_RANK;
}

void topology_find_bindings(void)
{
	uint32_t count = job_local_ranks(&agent.job).count;
	int package_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
	uint16_t *taken =
		must(calloc(package_count > 0 ? (size_t)package_count : 1, sizeof(*taken)));
	hwloc_bitmap_t all = must(hwloc_bitmap_alloc()), cpus = must(hwloc_bitmap_alloc());

	bindings = must(calloc(count, sizeof(*bindings)));
	for (uint32_t i = 0; i < count; i++) {
		bindings[i].package_rank = NO_PACKAGE_RANK;
		if (!tasks_pid(i) ||
		    hwloc_get_proc_cpubind(topology, tasks_pid(i), cpus, HWLOC_CPUBIND_THREAD) != 0)
			continue;
		hwloc_bitmap_or(all, all, cpus);
		bindings[i].package_rank = next_package_rank(cpus, taken);
		if (!hwloc_bitmap_isincluded(hwloc_topology_get_topology_cpuset(topology), cpus))
			bindings[i].cpus = must(hwloc_bitmap_dup(cpus));
	}
	crowded = !hwloc_bitmap_iszero(all) && count > (uint32_t)hwloc_bitmap_weight(all);
	hwloc_set_cpubind(topology, all, HWLOC_CPUBIND_PROCESS);
	hwloc_bitmap_free(cpus);
	hwloc_bitmap_free(all);
	free(taken);
}

const struct binding *topology_binding(uint32_t index)
{
	return &bindings[index];
}

bool topology_is_oversubscribed(void)
{
	return agent.job.oversubscribed || crowded;
}
