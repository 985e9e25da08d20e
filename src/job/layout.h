/* Which rank runs on which node, and belongs to which application. Fixed once it is finished. */
#ifndef DCONN_JOB_LAYOUT_H
#define DCONN_JOB_LAYOUT_H

#include <dconn/dconn.h>

#include "util/wire.h"

#define MAX_RANKS (UINT32_C(1) << 26)
#define MAX_RANKS_PER_NODE UINT16_MAX /* PMIx gives a local rank 16 bits */

struct layout {
	uint32_t node_count, rank_count;
	/* The caller fills these in. */
	char **hosts;      /* by node; the layout frees them */
	uint32_t *node_of; /* by rank */
	uint32_t *app_of;  /* by rank; starts as 0 */
	/* layout_finish() makes these. */
	uint32_t app_count;
	uint32_t *app_rank_of; /* by rank; NULL if there is one application */
	uint32_t *by_node;     /* the ranks of node 0, ascending, then those of node 1... */
	uint32_t *first_of;    /* by node, and one more: where its ranks begin in `by_node` */
};

struct rank_list {
	const uint32_t *ranks;
	uint32_t count;
};

/* Refuses counts past the limits. Whatever these return, layout_free() cleans up. */
bool layout_init(struct layout *layout, uint32_t node_count, uint32_t rank_count,
		 struct dconn_error *error);
/* Checks that every node has a name and a rank, and every rank a node. */
bool layout_finish(struct layout *layout, struct dconn_error *error);
/* Part of that. Call it again after a change to `app_of`. */
void layout_count_apps(struct layout *layout);
void layout_free(struct layout *layout);

struct rank_list layout_ranks_on(const struct layout *layout, dconn_node node);
uint32_t layout_app_rank(const struct layout *layout, uint32_t rank);
/* Where `rank` is in the list; `list.count` if it is not. */
uint32_t rank_list_find(struct rank_list list, uint32_t rank);

void layout_write(const struct layout *layout, struct writer *writer);
bool layout_read(struct layout *layout, struct reader *reader, struct dconn_error *error);

#endif
