/*
 * The steps that have started and not ended, at the root's head: the family's, and those of other
 * families that its ranks have named.
 */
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
struct known_step *job_table_find_named(const struct head *head, const char *nspace);
/* The body of a TOPIC_NEW_STEP. */
struct writer job_table_announcement(const struct known_step *known);
/* Reads ranks that have ended, to the end of `ranks`. */
void job_table_end_ranks(const struct known_step *known, struct reader *ranks);
void job_table_remove(struct head *head, uint32_t step);

#endif
