/* Arithmetic on sets of ranks or nodes, and their short form for the user. Any thread. */
#ifndef DCONN_STATUS_RANGES_H
#define DCONN_STATUS_RANGES_H

#include "job/layout.h"
#include "job/rank_set.h"

/*
 * A union in two steps, so that joining many sets takes one sort. Between the first and the second,
 * the set is good for nothing else.
 */
void ranges_append(struct rank_set *set, const struct rank_set *more);
void ranges_append_one(struct rank_set *set, uint32_t member);
void ranges_sort(struct rank_set *set);

void ranges_remove(struct rank_set *set, const struct rank_set *unwanted);
bool ranges_overlap(const struct rank_set *a, const struct rank_set *b);

/* The caller frees what the rest return. */
struct rank_set ranges_nodes_of(const struct rank_set *ranks, const struct layout *layout);
/* "n[01-05,07],login", as Slurm's commands take it. */
char *ranges_host_text(const struct rank_set *nodes, const struct layout *layout);

struct short_list {
	char text[40];
};

/* A list of ranks or hosts, cut after a whole item and ended with "..." if it is wider. */
struct short_list ranges_shorten(const char *list, size_t width);

#endif
