/* The benchmarks. Every rank of the job calls the same one, and rank 0 reports. */
#ifndef DCONN_CMD_BENCH_BENCH_H
#define DCONN_CMD_BENCH_BENCH_H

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

/* Each list ends with a section that has no name. */
extern const struct section pingpong_sections[];
extern const struct section barrier_sections[];
extern const struct section failover_sections[];

/* Opens the star for that benchmark, as team_start() does for the others. */
void failover_start(void);

#endif
