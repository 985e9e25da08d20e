#include "cmd/summary/series.h"

#include <search.h>

#include "util/must.h"

void series_add(struct series *series, double value)
{
	if (series->count == series->room) {
		series->room = 2 * series->room + 1;
		series->values = must(reallocarray(series->values, series->room, sizeof(value)));
	}
	series->values[series->count++] = value;
	series->sum += value;
}

static int compare_values(const void *a, const void *b)
{
	const double *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

double series_percentile(struct series *series, unsigned percent)
{
	qsort(series->values, series->count, sizeof(*series->values), compare_values);
	return series->values[(series->count * percent + 99) / 100 - 1];
}

static int compare_names(const void *a, const void *b)
{
	const struct series *left = a, *right = b;

	return strverscmp(left->name, right->name);
}

struct series *series_named(struct series_set *set, const char *name)
{
	struct series *const *known =
		tfind(&(struct series){ .name = (char *)name }, &set->by_name, compare_names);
	struct series *series;

	if (known)
		return *known;
	series = NEW(struct series, .name = must(strdup(name)));
	must(tsearch(series, &set->by_name, compare_names));
	set->all = must(reallocarray(set->all, set->count + 1, sizeof(struct series *)));
	set->all[set->count++] = series;
	return series;
}

static int compare_counts(const void *a, const void *b)
{
	const struct series *left = *(struct series *const *)a, *right = *(struct series *const *)b;
	const int by_sum = compare_values(&right->sum, &left->sum);

	if (left->count != right->count)
		return left->count < right->count ? 1 : -1;
	return by_sum ? by_sum : compare_names(left, right);
}

void series_set_sort(struct series_set *set)
{
	if (set->count)
		qsort(set->all, set->count, sizeof(struct series *), compare_counts);
}

static void free_series(void *member)
{
	struct series *series = member;

	free(series->name);
	free(series->values);
	free(series);
}

void series_set_free(struct series_set *set)
{
	tdestroy(set->by_name, free_series);
	free(set->all);
}
