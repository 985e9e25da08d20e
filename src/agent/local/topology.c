#include "agent/local/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <hwloc/shmem.h>
#include <pmix.h>
#include <unistd.h>

#include "agent/local/binding.h"
#include "agent/local/process.h"
#include "util/text.h"

#define NO_PACKAGE_RANK UINT16_MAX
#define GIBIBYTE ((uintptr_t)1 << 30)

static struct {
	hwloc_topology_t whole;
	uint16_t *package_ranks; /* as in job_local_ranks(); NULL until the topology is read */
	hwloc_topology_t allowed;

	bool has_tried_file;
	size_t address, size; /* at which ranks map the file; 0 if there is none */
} topology;

/* A node's only rank gains nothing by it, and may not need the devices, which are slow to read. */
bool topology_is_shared(void)
{
	if (this_agent.settings.topology_sharing == SHARING_AMONG_SEVERAL)
		return job_local_ranks(&this_agent.job).count > 1;
	return this_agent.settings.topology_sharing == SHARING_ALWAYS;
}

/*
 * As Linux tells it, with the PCI devices and their network cards. hwloc's plugins would open the
 * GPUs, and its x86 probe would visit every CPU.
 */
hwloc_topology_t topology_create(void)
{
	setenv("HWLOC_PLUGINS_PATH", "", 1);
	if (hwloc_topology_init(&topology.whole) != 0)
		agent_cannot("", "start hwloc (%s)", strerror(errno));
	hwloc_topology_set_components(topology.whole, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
				      "x86");
	hwloc_topology_set_flags(topology.whole, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
	if (topology_is_shared())
		hwloc_topology_set_io_types_filter(topology.whole,
						   HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
	return topology.whole;
}

static uint16_t next_package_rank(hwloc_const_bitmap_t cpus, uint16_t *taken)
{
	hwloc_obj_t package = NULL;

	while ((package = hwloc_get_next_obj_by_type(topology.whole, HWLOC_OBJ_PACKAGE, package)))
		if (!hwloc_bitmap_iszero(cpus) && hwloc_bitmap_isincluded(cpus, package->cpuset))
			return taken[package->logical_index]++;
	return NO_PACKAGE_RANK;
}

static void load(void)
{
	const uint32_t count = job_local_ranks(&this_agent.job).count;
	uint16_t *taken;
	int packages;

	if (topology.package_ranks)
		return;
	if (hwloc_topology_load(topology.whole) != 0)
		agent_cannot("Try lstopo there.", "read its topology (%s)", strerror(errno));
	packages = hwloc_get_nbobjs_by_type(topology.whole, HWLOC_OBJ_PACKAGE);
	taken = must(calloc(packages > 0 ? (size_t)packages : 1, sizeof(*taken)));
	topology.package_ranks = must(calloc(count, sizeof(*topology.package_ranks)));
	for (uint32_t i = 0; i < count; i++)
		topology.package_ranks[i] = next_package_rank(binding_of(i), taken);
	free(taken);
}

static void add_binding(struct info_list list, const char *key, hwloc_const_bitmap_t cpus,
			pmix_status_t (*describe)(const pmix_cpuset_t *cpuset, char **text))
{
	static char source[] = "hwloc";
	const pmix_cpuset_t cpuset = { source, (hwloc_bitmap_t)cpus };
	char *text = NULL;
	const pmix_status_t status = describe(&cpuset, &text);

	if (status != PMIX_SUCCESS)
		agent_cannot("", "describe a binding (%s)", PMIx_Error_string(status));
	if (text)
		info_add_text(list, key, text);
	free(text);
}

void topology_add_locality(struct info_list list, uint32_t index)
{
	const hwloc_const_bitmap_t cpus = binding_of(index);

	load();
	if (topology.package_ranks[index] != NO_PACKAGE_RANK)
		info_add_u16(list, PMIX_PACKAGE_RANK, topology.package_ranks[index]);
	if (hwloc_bitmap_iszero(cpus) ||
	    hwloc_bitmap_isincluded(hwloc_topology_get_topology_cpuset(topology.whole), cpus))
		return;
	add_binding(list, PMIX_CPUSET, cpus, PMIx_server_generate_cpuset_string);
	add_binding(list, PMIX_LOCALITY_STRING, cpus, PMIx_server_generate_locality_string);
}

/* What a rank would find by itself: the part that the step's cpuset allows. NULL if not shared. */
static hwloc_topology_t allowed_part(void)
{
	const unsigned long adapt = HWLOC_RESTRICT_FLAG_ADAPT_IO | HWLOC_RESTRICT_FLAG_ADAPT_MISC;

	if (!topology_is_shared() || topology.allowed)
		return topology.allowed;
	load();
	if (hwloc_topology_dup(&topology.allowed, topology.whole) != 0 ||
	    hwloc_topology_restrict(topology.allowed,
				    hwloc_topology_get_allowed_cpuset(topology.whole),
				    adapt) != 0 ||
	    hwloc_topology_restrict(topology.allowed,
				    hwloc_topology_get_allowed_nodeset(topology.whole),
				    adapt | HWLOC_RESTRICT_FLAG_BYNODESET) != 0)
		agent_cannot("Try lstopo there.", "copy its topology (%s)", strerror(errno));
	return topology.allowed;
}

void topology_add_xml(struct info_list list)
{
	hwloc_topology_t allowed = allowed_part();
	char *xml;
	int size;

	if (!allowed || hwloc_topology_export_xmlbuffer(allowed, &xml, &size, 0) != 0)
		return;
	info_add_text(list, PMIX_HWLOC_XML_V2, xml);
	hwloc_free_xmlbuffer(allowed, xml);
}

/* The caller frees it. */
static char *file_in(const char *scratch_dir)
{
	return must(text_create("%s/topology-%u", scratch_dir, this_agent.job.auth.node));
}

/*
 * The address is halfway to the stack, where neither the kernel nor the C library puts anything. A
 * rank that has it in use, or has another release of hwloc, reads the XML instead.
 */
static void write_file(hwloc_topology_t allowed)
{
	char *path = file_in(this_agent.job.scratch_dir);
	const uintptr_t address = (uintptr_t)environ / 2 / GIBIBYTE * GIBIBYTE;
	const int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
	size_t size;

	if (fd >= 0 && hwloc_shmem_topology_get_length(allowed, &size, 0) == 0 &&
	    posix_fallocate(fd, 0, (off_t)size) == 0 &&
	    // NOLINTNEXTLINE(performance-no-int-to-ptr)
	    hwloc_shmem_topology_write(allowed, fd, 0, (void *)address, size, 0) == 0) {
		topology.address = address;
		topology.size = size;
	}
	if (fd >= 0)
		close(fd);
	free(path);
}

static bool has_file(void)
{
	char *path = file_in(this_agent.job.scratch_dir);
	const bool is_there = access(path, R_OK) == 0;

	free(path);
	return is_there;
}

void topology_add_file(struct info_list list)
{
	char *path;

	if (!topology.has_tried_file && allowed_part())
		write_file(topology.allowed);
	topology.has_tried_file = true;
	if (!topology.size || !has_file()) /* the job may have removed it */
		return;
	path = file_in(job_ranks_scratch_dir(&this_agent.job));
	info_add_text(list, PMIX_HWLOC_SHMEM_FILE, path);
	info_add(list, PMIX_HWLOC_SHMEM_ADDR, &topology.address, PMIX_SIZE);
	info_add(list, PMIX_HWLOC_SHMEM_SIZE, &topology.size, PMIX_SIZE);
	free(path);
}
