/* Numbers that are gathered under names, such as each node's lags. */
#ifndef DCONN_CMD_SUMMARY_SERIES_H
#define DCONN_CMD_SUMMARY_SERIES_H

#include <stddef.h>

struct series {
	char *name;
	double *values;
	size_t count, room;
	double sum;
};

/* Starts as { 0 }. */
struct series_set {
	struct series **all;
	size_t count;
	void *by_name; /* the same, as a tsearch() tree */
};

void series_add(struct series *series, double value);
/* The least value that `percent` of them do not exceed. It sorts them, and needs at least one. */
double series_percentile(struct series *series, unsigned percent);

/* Makes it if it is new. */
struct series *series_named(struct series_set *set, const char *name);
/* The most values first, then the highest sum, then by name. */
void series_set_sort(struct series_set *set);
void series_set_free(struct series_set *set);

#endif
