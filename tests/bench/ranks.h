/* The processes that run as one node's ranks, as children of this one. */
#ifndef RANKS_H
#define RANKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#define MOST_RANKS_EACH 1024

struct ranks {
	uint32_t count;
	pid_t pids[MOST_RANKS_EACH];
	atomic_bool has_ended[MOST_RANKS_EACH];
};

/* Any thread. */
void ranks_kill(const struct ranks *ranks);
/*
 * Reaps all of this process's children. When one fails it kills the ranks, which may be waiting for
 * it, and returns false. A child that is no rank leaves its usage in `other`, which may be NULL.
 */
bool ranks_await(struct ranks *ranks, struct rusage *other);

#endif
