#include "agent/local/deadlock.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/core/report.h"
#include "agent/core/uplink.h"
#include "agent/local/process.h"
#include "job/local.h"
#include "util/mutex_wait.h"
#include "util/process.h"
#include "util/text.h"

/* Words at the top of a stack, among which is the address that pthread_mutex_lock() returns to. */
#define TOP_WORDS 16

#define CAUSE "rank %u on %s is deadlocked by a fault of its libpmix"
#define ADVICE "If it calls PMIx_Get with no rank, name one, or set PMIX_MCA_gds=hash."

void deadlock_watch(uint32_t rank, pid_t process)
{
	note_send(AGENT_FD_CONTROL,
		  &(struct note){ NOTE_WATCH_CLIENT, .exit.rank = rank, .client = process });
}

static bool read_memory(pid_t process, uint64_t address, void *into, size_t size)
{
	char path[sizeof("/proc/2147483647/mem")];
	bool is_read;
	int fd;

	text_format(path, sizeof(path), "/proc/%d/mem", process);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	is_read = pread(fd, into, size, (off_t)address) == (ssize_t)size;
	close(fd);
	return is_read;
}

/* `file` begins with a slash. A sanitizer puts itself between a lock and its caller. */
static bool implements_locks(const char *file)
{
	static const char *const names[] = { "/libc.", "/libc-", "/libpthread", "/libasan",
					     "/libtsan" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (text_begins_with(file, names[i]))
			return true;
	return false;
}

/* The first of the addresses that is in the code of a line of /proc/PID/maps, or TOP_WORDS. */
static size_t first_in_code(const char *line, const uintptr_t addresses[TOP_WORDS])
{
	char *rest;
	const uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);

	for (size_t i = 0; i < TOP_WORDS && text_begins_with(rest, " r-x"); i++)
		if (addresses[i] >= start && addresses[i] < end)
			return i;
	return TOP_WORDS;
}

/*
 * A program may lock a mutex of its own twice on purpose, for another thread to unlock it. It may
 * do so in a callback of libpmix, so only the innermost caller counts.
 */
static bool is_called_by_libpmix(const struct mutex_wait *wait)
{
	char path[sizeof("/proc/2147483647/maps")], *line = NULL;
	size_t size = 0, innermost = TOP_WORDS;
	uintptr_t top[TOP_WORDS];
	bool is_libpmix = false;
	FILE *maps;

	if (!read_memory(wait->process, wait->stack, top, sizeof(top)))
		return false;
	text_format(path, sizeof(path), "/proc/%d/maps", wait->process);
	maps = fopen(path, "re");
	if (!maps)
		return false;
	while (getline(&line, &size, maps) > 0) {
		const size_t first = first_in_code(line, top);
		const char *file = strrchr(line, '/');

		if (first >= innermost || !file || implements_locks(file))
			continue;
		innermost = first;
		is_libpmix = text_begins_with(file, "/libpmix") || strstr(file, "common_dstore");
	}
	free(line);
	fclose(maps);
	return is_libpmix;
}

/*
 * A thread that gets the mutex while we read would also be its owner. So it must be asleep before
 * and after, and not have gone to sleep again between. In a container it knows itself by NSpid.
 * Other locks of glibc, such as malloc's, look the same to the kernel, but count no users.
 */
static bool is_deadlocked(const struct mutex_wait *found)
{
	static const char sleeps_key[] = "voluntary_ctxt_switches:";
	char status[sizeof("/proc/2147483647/task/2147483647/status")];
	struct mutex_wait wait = *found;
	pthread_mutex_t mutex[1];
	long sleeps;

	text_format(status, sizeof(status), "/proc/%d/task/%d/status", wait.process, wait.thread);
	sleeps = proc_file_number(status, sleeps_key);
	return mutex_wait_read(&wait) &&
	       read_memory(wait.process, wait.mutex, mutex, sizeof(mutex)) &&
	       mutex->__data.__owner == proc_file_number(status, "NSpid:") &&
	       mutex->__data.__nusers == 1 && is_called_by_libpmix(&wait) &&
	       mutex_wait_read(&wait) && sleeps && proc_file_number(status, sleeps_key) == sleeps;
}

void deadlock_check(uint32_t rank, pid_t process)
{
	const char *host = job_host(&this_agent.job);
	struct ending ending;

	if (!mutex_wait_find(process, is_deadlocked))
		return;
	if (uplink_step_goes_on(&this_agent)) {
		report_warning(&this_agent, CAUSE "; killing it. " ADVICE, rank, host);
		kill(process, SIGKILL);
		return;
	}
	ending = ending_of(ADVICE, CAUSE, rank, host);
	agent_fault(&this_agent, &ending);
}
