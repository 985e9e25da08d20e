/* Times that were measured for one row. One thread at a time. */
#ifndef DCONN_CMD_BENCH_COMMON_SAMPLES_H
#define DCONN_CMD_BENCH_COMMON_SAMPLES_H

#include <jansson.h>

#include "cmd/bench/common/section.h"

struct samples {
	uint64_t warm_ns, end_ns; /* what begins before `warm_ns` is not kept */
	size_t count;
	double *us;
};

/* Monotonic. */
uint64_t clock_ns(void);

/* Starts a row's time, which begins with a warm-up of a tenth as long. */
void samples_start(struct samples *samples, const struct plan *plan);
/* Keeps the time since `start_ns`, divided by `parts`. */
void samples_add(struct samples *samples, uint64_t start_ns, unsigned parts);
/* Keeps a time that was measured elsewhere. */
void samples_add_span(struct samples *samples, uint64_t start_ns, uint64_t span_ns);
/* True once the time is up and there are a few samples, or when there is no room for more. */
bool samples_suffice(const struct samples *samples);
double samples_mean_us(const struct samples *samples);
/* The median, the 99th percentile, the mean and the count, for report_row(). */
json_t *samples_describe(struct samples *samples);
void samples_free(struct samples *samples);

#endif
