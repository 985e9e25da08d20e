/*
 * A benchmark is a list of sections, which ends with one that has no name. Every rank of the job
 * runs the same sections, and rank 0 reports.
 */
#ifndef DCONN_CMD_BENCH_COMMON_SECTION_H
#define DCONN_CMD_BENCH_COMMON_SECTION_H

#include <stdbool.h>
#include <stdint.h>

struct plan {
	uint32_t row_ms;  /* how long each row is measured */
	const char *only; /* the one section to measure; NULL for all */
};

struct section {
	const char *name; /* for --only, and its key in the JSON */
	const char *title;
	void (*measure)(const struct plan *plan);
};

#endif
