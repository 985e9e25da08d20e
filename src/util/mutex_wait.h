/* Finds the threads of another process that sleep on a mutex of glibc, from /proc. */
#ifndef DCONN_UTIL_MUTEX_WAIT_H
#define DCONN_UTIL_MUTEX_WAIT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mutex_wait {
	pid_t process, thread;
	uint64_t mutex, stack; /* addresses in that process; `stack` is the stack pointer */
};

/*
 * Whether the thread sleeps on a mutex now, with no time limit. If so, it sets the addresses.
 * It reads none of the process's memory, and says no where ptrace is forbidden.
 */
bool mutex_wait_read(struct mutex_wait *wait);
/* Whether any thread of the process does, and passes `test`, which may be NULL. */
bool mutex_wait_find(pid_t process, bool (*test)(const struct mutex_wait *wait));

#endif
