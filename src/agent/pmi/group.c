#include "agent/pmi/group.h"

#include <stdlib.h>

#include "util/text.h"

const char *pmi_group_tag(const char *text)
{
	const char *colon = strchr(text, ':');

	return colon ? colon + 1 : "0";
}

static bool read_world(struct rank_set *set, const struct layout *layout, struct dconn_error *error)
{
	*set = (struct rank_set){ malloc(sizeof(*set->runs)), 1 };
	if (!set->runs)
		return error_set(error, "out of memory");
	*set->runs = (struct rank_run){ 0, layout->rank_count };
	return true;
}

static bool read_node(struct rank_set *set, struct rank_list local, struct dconn_error *error)
{
	uint32_t *ranks = calloc(local.count, sizeof(*ranks));
	const bool made =
		ranks && rank_set_of(set, memcpy(ranks, local.ranks, local.count * sizeof(*ranks)),
				     local.count);

	free(ranks);
	return made || error_set(error, "out of memory");
}

/* Cuts `list` up. */
static bool read_list(struct rank_set *set, char *list, const struct layout *layout,
		      struct dconn_error *error)
{
	uint32_t *ranks = calloc(strlen(list) / 2 + 1, sizeof(*ranks));
	const char *item;
	size_t count = 0;
	bool made;

	if (!ranks)
		return error_set(error, "out of memory");
	while ((item = strsep(&list, ",")) &&
	       text_to_number(item, 0, layout->rank_count - 1, &ranks[count]))
		count++;
	made = item ? error_set(error, "\"%.20s\" is no rank of this job", item)
		    : rank_set_of(set, ranks, count) || error_set(error, "out of memory");
	free(ranks);
	return made;
}

static bool read_members(struct rank_set *set, const char *text, const struct layout *layout,
			 uint32_t rank, struct dconn_error *error)
{
	char *members = strndup(text, strcspn(text, ":"));
	bool made;

	if (!members)
		made = error_set(error, "out of memory");
	else if (strcmp(members, "WORLD") == 0)
		made = read_world(set, layout, error);
	else if (strcmp(members, "NODE") == 0)
		made = read_node(set, layout_ranks_on(layout, layout->node_of[rank]), error);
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
