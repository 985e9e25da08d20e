/*
 * What one candidate has seen committed. It is shared with the candidate's rank, and so outlives a
 * crash. The candidate alone writes it.
 */
#ifndef DCONN_CMD_BENCH_FAILOVER_HISTORY_H
#define DCONN_CMD_BENCH_FAILOVER_HISTORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Also the capacity of the log. */
#define HISTORY_CAPACITY 65536
/* How many commits of a leader are timed. */
#define LOAD_ENTRIES 500

struct history {
	uint64_t ids[HISTORY_CAPACITY]; /* of the entries, in order; each is unique */
	atomic_uint count;
	atomic_bool leading;
	uint64_t commit_ns[LOAD_ENTRIES];
};

#endif
