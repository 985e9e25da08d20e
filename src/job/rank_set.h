/* A set of ranks, as runs. Equal sets have equal runs, and all ranks of a job are one run. */
#ifndef DCONN_JOB_RANK_SET_H
#define DCONN_JOB_RANK_SET_H

#include "util/wire.h"

struct rank_run {
	uint32_t first, end; /* `end` is one past the last */
};

struct rank_set {
	struct rank_run *runs; /* ascending, with gaps between */
	uint32_t run_count;
};

/* For qsort() and bsearch(). */
int compare_u32(const void *a, const void *b);

/* Sorts `ranks`, of which there is at least one; repeats do no harm. False if out of memory. */
bool rank_set_of(struct rank_set *set, uint32_t *ranks, size_t count);
void rank_set_free(struct rank_set *set);
bool rank_set_has(const struct rank_set *set, uint32_t rank);

void rank_set_write(const struct rank_set *set, struct writer *writer);
/* Fails the reader unless the set is well formed, not empty, and within `rank_count`. */
void rank_set_read(struct rank_set *set, struct reader *reader, uint32_t rank_count);

#endif
