#include "head/spawn/job_table.h"

struct known_step *job_table_add(struct head *head, uint32_t step, struct bytes info)
{
	struct known_step *known = NEW(struct known_step, .step = step);

	LIST_INSERT_HEAD(&head->steps, known, in_table);
	if (!step_info_read(&known->info, info)) {
		job_table_remove(head, step);
		return NULL;
	}
	known->has_ended = must(calloc(known->info.layout.rank_count, sizeof(bool)));
	return known;
}

struct known_step *job_table_find(const struct head *head, uint32_t step)
{
	struct known_step *known;

	LIST_FOREACH(known, &head->steps, in_table)
		if (known->step == step)
			break;
	return known;
}

void job_table_remove(struct head *head, uint32_t step)
{
	struct known_step *known = job_table_find(head, step);

	if (!known)
		return;
	LIST_REMOVE(known, in_table);
	layout_free(&known->info.layout);
	free(known->has_ended);
	free(known);
}
