/* When each node reached each moment of its start-up, on the head's clock. */
#ifndef DCONN_HEAD_REPORT_TIMELINE_H
#define DCONN_HEAD_REPORT_TIMELINE_H

#include <dconn/dconn.h>

#include "record/record.h"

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
	uint32_t reached[MOMENTS]; /* by how many nodes */
	uint64_t cut_us;           /* when the step ended, if that was during start-up; else 0 */
};

/* Since the launch. */
struct span {
	uint64_t start_us, length_us;
	bool is_unfinished; /* it lasts until the step ended */
};

/* Of the nodes' spans. Of two middle ones, the median is the shorter. */
struct spread {
	struct span median, longest;
	dconn_node node; /* that has the longest */
};

struct timeline timeline_start(uint32_t node_count);
void timeline_free(struct timeline *timeline);
/* `joined_us` is when the head let the node in, by its own wall clock. */
void timeline_add(struct timeline *timeline, dconn_node node, const uint64_t at_us[MOMENTS],
		  uint64_t joined_us);
bool timeline_has_node(const struct timeline *timeline, dconn_node node);
/* Whether all ranks have called PMIx_Init, and no node is still in its first fence. */
bool timeline_is_complete(const struct timeline *timeline);
/* The step has ended early, at that time of the wall clock. Harmless if start-up is complete. */
void timeline_cut(struct timeline *timeline, uint64_t ended_us);

const char *timeline_stage_name(enum startup_stage stage);
/* False unless the node has been through the stage, or was in it at the cut. */
bool timeline_stage(const struct timeline *timeline, dconn_node node, enum startup_stage stage,
		    struct span *span);
/* Over all nodes that have that stage. False if none has. */
bool timeline_spread(const struct timeline *timeline, enum startup_stage stage,
		     struct spread *spread);
/*
 * The node whose ranks were last in the first fence, or if there was none, through PMIx_Init, and
 * how far it was behind the median. After a cut it is the one that got least far. False if no node
 * has got there, and all are level.
 */
bool timeline_slowest(const struct timeline *timeline, dconn_node *node, uint64_t *lag_us);
/* From the launch until start-up was over on all nodes. 0 unless it is complete. */
uint64_t timeline_total_us(const struct timeline *timeline);

#endif
