/* When each node reached each moment of its start-up, on the head's clock. */
#ifndef DCONN_HEAD_REPORT_TIMELINE_H
#define DCONN_HEAD_REPORT_TIMELINE_H

#include <dconn/dconn.h>

#include "rpc/timings.h"

/* Beside those of enum moment, which are each node's own. */
enum shared_moment {
	MOMENT_LAUNCHED = MOMENTS, /* the head has started */
	MOMENT_ALL_FENCING,        /* the slowest node is in its first fence */
};

struct timeline {
	uint32_t node_count;
	uint64_t launched_us;       /* by the wall clock */
	uint64_t (*at_us)[MOMENTS]; /* by node, since then; NULL until one is heard */
	uint64_t all_fencing_us;
};

/* Since the launch. */
struct span {
	uint64_t start_us, length_us;
};

struct timeline timeline_start(uint32_t node_count);
void timeline_free(struct timeline *timeline);
/* `joined_us` is when the head let the node in, by its own wall clock. */
void timeline_add(struct timeline *timeline, dconn_node node, const uint64_t at_us[MOMENTS],
		  uint64_t joined_us);
/* Between two moments, of either enum. False unless the node has reached both, in that order. */
bool timeline_span(const struct timeline *timeline, dconn_node node, unsigned from, unsigned to,
		   struct span *span);
/* The longest such span, and its node. False if no node has one. */
bool timeline_longest(const struct timeline *timeline, unsigned from, unsigned to,
		      struct span *span, dconn_node *node);

#endif
