#include "agent/pmi/group.h"

#include <stdlib.h>

#include "util/must.h"
#include "util/text.h"

const char *pmi_group_tag(const char *text)
{
	const char *colon = strchr(text, ':');

	return colon ? colon + 1 : "0";
}

static struct rank_set set_of(struct rank_list list)
{
	uint32_t *ranks = must_copy(list.ranks, list.count * sizeof(*ranks));
	const struct rank_set set = rank_set_of(ranks, list.count);

	free(ranks);
	return set;
}

/* Cuts `list` up. */
static bool read_list(struct rank_set *set, char *list, const struct layout *layout,
		      struct dconn_error *error)
{
	uint32_t *ranks = must(calloc(strlen(list) / 2 + 1, sizeof(*ranks)));
	const char *item;
	size_t count = 0;

	while ((item = strsep(&list, ",")) &&
	       text_to_number(item, 0, layout->rank_count - 1, &ranks[count]))
		count++;
	if (!item)
		*set = rank_set_of(ranks, count);
	free(ranks);
	return !item || error_set(error, "\"%.20s\" is no rank of this job", item);
}

static bool read_members(struct rank_set *set, const char *text, const struct layout *layout,
			 uint32_t rank, struct dconn_error *error)
{
	char *members = must(strndup(text, strcspn(text, ":")));
	bool made = true;

	if (strcmp(members, "WORLD") == 0)
		*set = rank_set_range(0, layout->rank_count);
	else if (strcmp(members, "NODE") == 0)
		*set = set_of(layout_ranks_on(layout, layout->node_of[rank]));
	else
		made = read_list(set, members, layout, error);
	free(members);
	return made;
}

bool pmi_group_read(struct pmi_group *group, const char *text, const struct layout *layout,
		    uint32_t rank, struct dconn_error *error)
{
	if (strlen(pmi_group_tag(text)) > PMI_MAX_TAG)
		return error_set(error, "a tag is longer than %d bytes", PMI_MAX_TAG);
	text_format(group->tag, sizeof(group->tag), "%s", pmi_group_tag(text));
	if (!read_members(&group->ranks, text, layout, rank, error))
		return false;
	if (rank_set_has(&group->ranks, rank))
		return true;
	rank_set_free(&group->ranks);
	return error_set(error, "it is not in the group of its barrier");
}
