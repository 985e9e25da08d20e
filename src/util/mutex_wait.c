#include "util/mutex_wait.h"

#include <dirent.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "util/text.h"

/* The value of a mutex that is locked, and that a thread waits for. */
#define CONTENDED 2

/* The numbers in /proc/PID/syscall, of a thread that is in futex(). */
enum {
	NUMBER,
	ADDRESS,
	OPERATION,
	VALUE,
	TIMEOUT,
	STACK = 7,
	FIELD_COUNT
};

bool mutex_wait_read(struct mutex_wait *wait)
{
	char path[sizeof("/proc/2147483647/task/2147483647/syscall")], line[256] = "", *rest = line;
	uint64_t fields[FIELD_COUNT];
	FILE *stream;

	text_format(path, sizeof(path), "/proc/%d/task/%d/syscall", wait->process, wait->thread);
	stream = fopen(path, "re");
	if (!stream)
		return false;
	if (!fgets(line, sizeof(line), stream))
		line[0] = '\0';
	fclose(stream);
	for (size_t i = 0; i < FIELD_COUNT; i++)
		fields[i] = strtoull(rest, &rest, 0);
	wait->mutex = fields[ADDRESS];
	wait->stack = fields[STACK];
	return fields[NUMBER] == SYS_futex && (uint32_t)fields[OPERATION] == FUTEX_WAIT_PRIVATE &&
	       (uint32_t)fields[VALUE] == CONTENDED && !fields[TIMEOUT];
}

bool mutex_wait_find(pid_t process, bool (*test)(const struct mutex_wait *wait))
{
	char path[sizeof("/proc/2147483647/task")];
	const struct dirent *entry;
	bool is_found = false;
	uint32_t thread;
	DIR *threads;

	text_format(path, sizeof(path), "/proc/%d/task", process);
	threads = opendir(path);
	if (!threads)
		return false;
	while (!is_found && (entry = readdir(threads))) {
		struct mutex_wait wait = { .process = process };

		if (!text_to_number(entry->d_name, 1, INT32_MAX, &thread))
			continue;
		wait.thread = (pid_t)thread;
		is_found = mutex_wait_read(&wait) && (!test || test(&wait));
	}
	closedir(threads);
	return is_found;
}
