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

struct known_step *job_table_find_named(const struct head *head, const char *nspace)
{
	struct known_step *known;

	LIST_FOREACH(known, &head->steps, in_table)
		if (strcmp(known->info.nspace, nspace) == 0)
			break;
	return known;
}

struct writer job_table_announcement(const struct known_step *known)
{
	struct writer body = { 0 };

	write_u32(&body, known->step);
	step_info_write(known->info.nspace, known->info.step_name, &known->info.layout, &body);
	return body;
}

void job_table_end_ranks(const struct known_step *known, struct reader *ranks)
{
	while (ranks->rest.size && !ranks->failed) {
		const uint32_t rank = read_below(ranks, known->info.layout.rank_count);

		known->has_ended[rank] |= !ranks->failed;
	}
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
