#include "head/spawn/job_table.h"

#include <stdlib.h>

#include "head/services/barrier.h"
#include "head/state.h"

static void free_member(struct member *member)
{
	layout_free(&member->info.layout);
	free(member->has_ended);
	free(member);
}

struct member *roster_add(struct head *head, uint32_t step, struct bytes info)
{
	struct member *member = calloc(1, sizeof(*member));

	if (!member)
		return NULL;
	if (step_info_read(&member->info, info))
		member->has_ended = calloc(member->info.layout.rank_count, sizeof(bool));
	if (!member->has_ended) {
		free_member(member);
		return NULL;
	}
	member->step = step;
	LIST_INSERT_HEAD(&head->family.roster, member, in_roster);
	return member;
}

struct member *roster_find(const struct head *head, uint32_t step)
{
	struct member *member;

	LIST_FOREACH(member, &head->family.roster, in_roster)
		if (member->step == step)
			break;
	return member;
}

static void note_earlier_ends(struct head *head)
{
	const struct layout *layout = head->plan->layout;

	for (uint32_t rank = 0; rank < layout->rank_count; rank++)
		if (judge_rank_has_ended(head->judge, rank) ||
		    head->seats[layout->node_of[rank]].left)
			family_on_rank_ended(head, rank);
}

struct member *roster_find_parent(struct head *head, uint32_t step, struct bytes info)
{
	if (step == POST_ROOT && !roster_find(head, step) && roster_add(head, step, info))
		note_earlier_ends(head);
	return roster_find(head, step);
}

void roster_remove(struct head *head, uint32_t step)
{
	struct member *member = roster_find(head, step);

	if (!member)
		return;
	LIST_REMOVE(member, in_roster);
	free_member(member);
	meetings_fail_doomed(head);
}

void roster_on_ranks_ended(struct head *head, struct sender from, struct reader *body)
{
	const struct member *member = roster_find(head, from.address.step);

	while (member && body->rest.size && !body->failed) {
		const uint32_t rank = read_below(body, member->info.layout.rank_count);

		member->has_ended[rank] |= !body->failed;
	}
	meetings_fail_doomed(head);
	office_reply(head, from, POST_OK, NULL);
}
