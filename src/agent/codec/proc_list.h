/* The participants of a call, as a rank lists them. */
#ifndef DCONN_AGENT_CODEC_PROC_LIST_H
#define DCONN_AGENT_CODEC_PROC_LIST_H

#include <pmix_common.h>

#include "job/rank_set.h"

/* Its owner frees `items`. */
struct proc_list {
	pmix_proc_t *items;
	size_t count;
};

struct proc_list proc_list_copy(const pmix_proc_t procs[], size_t count);
/* By namespace, then by rank. */
void proc_list_sort(struct proc_list procs);
/* Whether it has this rank, by its number or by the wildcard. */
bool proc_list_has(struct proc_list procs, const char *nspace, uint32_t rank);
/* Its ranks, which the caller frees. False unless there are some, and all are of that step. */
bool proc_list_ranks(struct proc_list procs, const char *nspace, uint32_t rank_count,
		     struct rank_set *ranks);
/* The same for equal lists, in whatever order. */
uint64_t procs_hash(const pmix_proc_t procs[], size_t count);

#endif
