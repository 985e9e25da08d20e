/* By the kernel's own calls, since hwloc's would need the topology, which most steps never load. */
#include "agent/local/binding.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

#include "agent/local/process.h"
#include "agent/local/tasks.h"
#include "util/text.h"

#define MAX_CPUS 8192 /* Linux's own limit */

struct mask {
	cpu_set_t parts[MAX_CPUS / CPU_SETSIZE];
};

static hwloc_bitmap_t *bindings; /* as in job_local_ranks() */
static bool is_crowded;

static void move_agent_to(const struct mask *mask)
{
	DIR *threads = opendir("/proc/self/task");
	const struct dirent *thread;
	uint32_t id;

	while (threads && (thread = readdir(threads)))
		if (text_to_number(thread->d_name, 1, INT32_MAX, &id))
			sched_setaffinity((pid_t)id, sizeof(*mask), mask->parts);
	if (threads)
		closedir(threads);
}

static hwloc_bitmap_t bitmap_of(const struct mask *mask)
{
	hwloc_bitmap_t bitmap = must(hwloc_bitmap_alloc());
	int left = CPU_COUNT_S(sizeof(*mask), mask->parts);

	for (unsigned cpu = 0; left; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(*mask), mask->parts)) {
			hwloc_bitmap_set(bitmap, cpu);
			left--;
		}
	}
	return bitmap;
}

void binding_find(void)
{
	const uint32_t count = job_local_ranks(&this_agent.job).count;
	struct mask all = { 0 };
	int cpu_count;

	bindings = must(calloc(count, sizeof(hwloc_bitmap_t)));
	for (uint32_t i = 0; i < count; i++) {
		struct mask mask = { 0 };

		if (tasks_pid(i))
			sched_getaffinity(tasks_pid(i), sizeof(mask), mask.parts);
		CPU_OR_S(sizeof(all), all.parts, all.parts, mask.parts);
		bindings[i] = bitmap_of(&mask);
	}
	cpu_count = CPU_COUNT_S(sizeof(all), all.parts);
	is_crowded = cpu_count && count > (uint32_t)cpu_count;
	move_agent_to(&all);
}

hwloc_const_bitmap_t binding_of(uint32_t index)
{
	return bindings[index];
}

bool binding_is_oversubscribed(void)
{
	return this_agent.job.oversubscribed || is_crowded;
}
