#include "cmd/bench/common/samples.h"

#include <stdlib.h>
#include <time.h>

#include "cmd/bench/common/world.h"

#define LEAST_SAMPLES 3
#define MOST_SAMPLES (1 << 22)
#define NS_PER_MS UINT64_C(1000000)

uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + (uint64_t)now.tv_nsec;
}

void samples_start(struct samples *samples, const struct plan *plan)
{
	samples->us = must(malloc(MOST_SAMPLES * sizeof(*samples->us)));
	samples->count = 0;
	samples->warm_ns = clock_ns() + plan->row_ms * NS_PER_MS / 10;
	samples->end_ns = samples->warm_ns + plan->row_ms * NS_PER_MS;
}

void samples_add_span(struct samples *samples, uint64_t start_ns, uint64_t span_ns)
{
	if (start_ns >= samples->warm_ns && samples->count < MOST_SAMPLES)
		samples->us[samples->count++] = (double)span_ns / 1e3;
}

void samples_add(struct samples *samples, uint64_t start_ns, unsigned parts)
{
	samples_add_span(samples, start_ns, (clock_ns() - start_ns) / parts);
}

bool samples_suffice(const struct samples *samples)
{
	return samples->count == MOST_SAMPLES ||
	       (samples->count >= LEAST_SAMPLES && clock_ns() >= samples->end_ns);
}

double samples_mean_us(const struct samples *samples)
{
	double sum = 0;

	for (size_t i = 0; i < samples->count; i++)
		sum += samples->us[i];
	return sum / (double)samples->count;
}

static int compare(const void *a, const void *b)
{
	const double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

/* By nearest rank, so that it is a time that was measured. */
static double percentile(const struct samples *sorted, unsigned percent)
{
	return sorted->us[(sorted->count * percent + 99) / 100 - 1];
}

json_t *samples_describe(struct samples *samples)
{
	qsort(samples->us, samples->count, sizeof(*samples->us), compare);
	return json_pack("{sf sf sf sI}", "median_us", percentile(samples, 50), "p99_us",
			 percentile(samples, 99), "mean_us", samples_mean_us(samples), "samples",
			 (json_int_t)samples->count);
}

void samples_free(struct samples *samples)
{
	free(samples->us);
}
