/* The steps of the family that have started and not ended, at the root's head. */
#ifndef DCONN_HEAD_SPAWN_JOB_TABLE_H
#define DCONN_HEAD_SPAWN_JOB_TABLE_H

#include "head/core/context.h"
#include "job/step_info.h"

struct known_step {
	LIST_ENTRY(known_step) in_table;
	uint32_t step;
	struct step_info info;
	bool *has_ended; /* by rank */
};

/* NULL if the step_info is malformed. */
struct known_step *job_table_add(struct head *head, uint32_t step, struct bytes info);
struct known_step *job_table_find(const struct head *head, uint32_t step);
void job_table_remove(struct head *head, uint32_t step);

#endif
