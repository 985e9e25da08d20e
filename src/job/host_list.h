/*
 * The hosts that a spawn names for one application: NAME or NAME:SLOTS, with commas between. They
 * take its ranks in their order, each up to its slots, or in proportion if those are too few.
 */
#ifndef DCONN_JOB_HOST_LIST_H
#define DCONN_JOB_HOST_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include <dconn/dconn.h>

struct host_list {
	/* Set by host_list_next(). */
	char name[256];
	uint32_t share; /* of the ranks; may be 0 */

	const char *rest; /* NULL after the last */
	uint32_t rank_count, ranks_given;
	uint64_t slot_count, slots_seen;
};

/* The list points into `text`. False if that is malformed. */
bool host_list_open(struct host_list *list, const char *text, uint32_t rank_count,
		    struct dconn_error *error);
/* Moves to the next host. False if there is none. */
bool host_list_next(struct host_list *list);

#endif
