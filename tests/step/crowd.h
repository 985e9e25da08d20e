/*
 * Stand-ins for the agents and monitors of a large step, in child processes. They have real
 * sessions, and send what a node sends in a step with one fence.
 */
#ifndef DCONN_TESTS_CROWD_H
#define DCONN_TESTS_CROWD_H

#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#include "job/auth.h"

#define CROWD_PER_PROCESS 512
#define CROWD_MOST_NODES 32768

/*
 * A system call that ThreadSanitizer does not see, for the launcher's descriptors while a head
 * runs. It knows a descriptor only by its number, and the head's table has the same numbers.
 */
#define UNSEEN(name, ...) ((int)syscall(SYS_##name, __VA_ARGS__))

struct crowd {
	uint32_t node_count;
	unsigned process_count;
	struct {
		pid_t pid;
		int fd;
	} processes[CROWD_MOST_NODES / CROWD_PER_PROCESS];
};

/* Before any thread starts. */
void crowd_fork(struct crowd *crowd, uint32_t node_count);
/* Returns once each node has joined, and has had a message from each of its children in a tree. */
void crowd_start(const struct crowd *crowd, const struct contact *contact);
/* Returns once each has finalized, and has told of its rank's exit. */
void crowd_finish(const struct crowd *crowd);

#endif
