/* By the kernel's own files and calls: hwloc would take longer to load than a job takes to start.
 */
#include "cmd/run/request/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/text.h"

#define MAX_CPUS 8192 /* Linux's own limit */

struct mask {
	cpu_set_t parts[MAX_CPUS / CPU_SETSIZE];
};

static struct {
	uint32_t count;
	uint16_t of_cpu[MAX_CPUS]; /* from 1; 0 for a CPU that is not ours */
} places;

bool machine_has_name(const char *name)
{
	char own[HOST_NAME_MAX + 1] = "";

	gethostname(own, sizeof(own) - 1);
	if (strcmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0 ||
	    strcmp(name, own) == 0)
		return true;
	own[strcspn(own, ".")] = '\0';
	return strcmp(name, own) == 0;
}

static struct mask own_mask(void)
{
	struct mask mask = { 0 };

	sched_getaffinity(0, sizeof(mask), mask.parts);
	return mask;
}

uint32_t machine_cpu_count(void)
{
	const struct mask mask = own_mask();

	return (uint32_t)CPU_COUNT_S(sizeof(mask), mask.parts);
}

/* The lowest CPU of its core. Where the kernel does not tell, each CPU is a core. */
static uint32_t first_sibling(uint32_t cpu)
{
	char path[96], list[16];
	uint32_t first = cpu;
	FILE *file;

	text_format(path, sizeof(path),
		    "/sys/devices/system/cpu/cpu%u/topology/thread_siblings_list", cpu);
	file = fopen(path, "re");
	if (!file)
		return cpu;
	if (fgets(list, sizeof(list), file)) {
		list[strspn(list, "0123456789")] = '\0';
		text_to_number(list, 0, cpu, &first);
	}
	fclose(file);
	return first;
}

void machine_find_places(bool are_cores)
{
	const struct mask mask = own_mask();
	uint16_t of_first[MAX_CPUS] = { 0 };

	for (uint32_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		uint16_t *place;

		if (!CPU_ISSET_S(cpu, sizeof(mask), mask.parts))
			continue;
		place = &of_first[are_cores ? first_sibling(cpu) : cpu];
		if (!*place)
			*place = (uint16_t)++places.count;
		places.of_cpu[cpu] = *place;
	}
}

bool machine_bind(uint32_t place)
{
	struct mask mask = { 0 };

	for (uint32_t cpu = 0; places.count && cpu < MAX_CPUS; cpu++)
		if (places.of_cpu[cpu] == place % places.count + 1)
			CPU_SET_S(cpu, sizeof(mask), mask.parts);
	return sched_setaffinity(0, sizeof(mask), mask.parts) == 0;
}
