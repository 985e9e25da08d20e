/* The topology that a rank is given, as MPI libraries load it. */
#include "probe.h"

#include <hwloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static bool has_mapped_file(void)
{
	FILE *const maps = fopen("/proc/self/maps", "r");
	bool is_there = false;
	char line[1024];

	while (maps && !is_there && fgets(line, sizeof(line), maps))
		is_there = strstr(line, "/topology-") && !strstr(line, "/topology-probe");
	if (maps)
		fclose(maps);
	return is_there;
}

/* Its CPUs, and each network card with the CPUs that are near it. */
static void print(const char *label, hwloc_topology_t topology)
{
	hwloc_obj_t device = NULL;
	char cpus[256];

	printf("%s %u: %d CPUs in %d packages", label, self.rank,
	       hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU),
	       hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE));
	while ((device = hwloc_get_next_osdev(topology, device))) {
		if (device->attr->osdev.type != HWLOC_OBJ_OSDEV_NETWORK &&
		    device->attr->osdev.type != HWLOC_OBJ_OSDEV_OPENFABRICS)
			continue;
		hwloc_bitmap_list_snprintf(cpus, sizeof(cpus),
					   hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
		printf(", %s near %s", device->name, cpus);
	}
	putchar('\n');
}

static void given(void)
{
	pmix_topology_t topology = { NULL, NULL };

	MUST(PMIx_Load_topology(&topology));
	print("rank", topology.topology);
	printf("from %u: %s\n", self.rank, has_mapped_file() ? "the file" : "elsewhere");
}

/* What the rank finds by itself. */
static void own(void)
{
	hwloc_topology_t topology;

	if (hwloc_topology_init(&topology) != 0 ||
	    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) != 0 ||
	    hwloc_topology_load(topology) != 0)
		fail("hwloc", "cannot read this machine");
	print("rank", topology);
}

/* Something else is at the address at which the file must be mapped. */
static void clash(void)
{
	pmix_value_t *address;

	MUST(PMIx_Get(&job, PMIX_HWLOC_SHMEM_ADDR, NULL, 0, &address));
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	if (mmap((void *)address->data.size, 1, PROT_NONE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		puts("mapped already"); /* PMIx 5 loads it as it starts */
	given();
}

const struct check checks[] = {
	{ "given", given },
	{ "own", own },
	{ "clash", clash },
	{ 0 },
};
