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

/* The caller frees what these three return. The first sorts `ranks`; repeats do no harm. */
struct rank_set rank_set_of(uint32_t *ranks, size_t count);
struct rank_set rank_set_range(uint32_t first, uint32_t end);
struct rank_set rank_set_copy(const struct rank_set *set);
void rank_set_free(struct rank_set *set);
bool rank_set_has(const struct rank_set *set, uint32_t rank);
bool rank_set_equals(const struct rank_set *a, const struct rank_set *b);
uint32_t rank_set_size(const struct rank_set *set);
/* "0-4,6". The caller frees it. */
char *rank_set_text(const struct rank_set *ranks);

void rank_set_write(const struct rank_set *set, struct writer *writer);
/* Fails the reader unless the set is well formed, and within `rank_count`. */
void rank_set_read(struct rank_set *set, struct reader *reader, uint32_t rank_count);

#endif
