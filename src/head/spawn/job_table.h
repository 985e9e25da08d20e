/* The steps of the family that have been born and have not ended, at the root's head. */
#ifndef DCONN_HEAD_SPAWN_JOB_TABLE_H
#define DCONN_HEAD_SPAWN_JOB_TABLE_H

#include <sys/queue.h>

#include "head/services.h"
#include "job/step_info.h"

struct member {
	LIST_ENTRY(member) in_roster;
	uint32_t step;
	struct step_info info;
	bool *has_ended; /* by rank */
};

/* NULL if the card is malformed, or if out of memory. */
struct member *roster_add(struct head *head, uint32_t step, struct bytes info);
struct member *roster_find(const struct head *head, uint32_t step);
/* For a step that spawns. The root enters the roster here, with the card of its first spawn. */
struct member *roster_find_parent(struct head *head, uint32_t step, struct bytes info);
void roster_remove(struct head *head, uint32_t step);

/* POST_RANKS_ENDED. */
head_service_fn roster_on_ranks_ended;

#endif
