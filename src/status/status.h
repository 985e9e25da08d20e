/*
 * What some nodes say of their ranks. Ranks of which the same is said form one group, so the size
 * follows the number of different things that ranks do, and not the number of ranks.
 */
#ifndef DCONN_STATUS_STATUS_H
#define DCONN_STATUS_STATUS_H

#include "status/ranges.h"

/* Of one kind. Further ranks go to one more group, whose text is empty. */
#define STATUS_MOST_GROUPS 256

enum status_kind {
	/* A rank's states, of which it has one. The text words it: "in PMIx_Fence". */
	STATUS_SILENT, /* its node has not answered */
	STATUS_STOPPED,
	STATUS_STARTING, /* it has not called PMIx_Init */
	STATUS_WAITING,  /* in a call to its agent */
	STATUS_RUNNING,
	STATUS_FINALIZED,
	STATUS_ENDED,
	STATUS_LOST, /* the step goes on without it */
	STATUS_STATES,

	STATUS_STACK =
		STATUS_STATES, /* a line for the program, and then its frames, innermost first */
	STATUS_NO_STACK,       /* why it could not be read */
	STATUS_BACKEND,        /* one that the rank's node uses */
	STATUS_KINDS,
};

struct status_group {
	enum status_kind kind;
	const char *text;
	struct rank_set ranks;
	struct rank_set needs; /* the ranks that their calls depend on, as far as is known */
	uint32_t longest_ms;   /* of the ranks' times in that state; 0 if it is not kept */
};

/* Starts as { 0 }, and owns all that it points to. */
struct status {
	struct rank_set nodes; /* those that have answered */
	struct status_group *groups;
	uint32_t group_count;
};

/* These add to it, and copy what they are given. Then call status_sort() before any other use. */
void status_add(struct status *status, const struct status_group *group);
void status_add_rank(struct status *status, enum status_kind kind, const char *text, uint32_t rank);
/* Fails the reader at anything that is malformed, or that the layout lacks. */
void status_read(struct status *status, struct reader *reader, const struct layout *layout);

/* Orders the sets, and drops the groups that have no rank. */
void status_sort(struct status *status);
void status_write(const struct status *status, struct writer *writer);
void status_free(struct status *status);

#define FOR_EACH_GROUP(each, status)                          \
	for (struct status_group * (each) = (status)->groups; \
	     (each) && (each) < (status)->groups + (status)->group_count; (each)++)

#endif
