#include "status/status.h"

#include <sys/param.h>

#include "util/must.h"

static struct status_group *find(const struct status *status, enum status_kind kind,
				 const char *text)
{
	FOR_EACH_GROUP(group, status)
		if (group->kind == kind && strcmp(group->text, text) == 0)
			return group;
	return NULL;
}

static bool is_full(const struct status *status, enum status_kind kind)
{
	uint32_t count = 0;

	FOR_EACH_GROUP(group, status)
		count += group->kind == kind;
	return count >= STATUS_MOST_GROUPS;
}

static struct status_group *group_for(struct status *status, enum status_kind kind,
				      const char *text)
{
	struct status_group *group = find(status, kind, text);

	if (!group && is_full(status, kind)) {
		text = "";
		group = find(status, kind, text);
	}
	if (group)
		return group;
	status->groups =
		must(reallocarray(status->groups, status->group_count + 1, sizeof(*group)));
	group = &status->groups[status->group_count++];
	*group = (struct status_group){ kind, .text = must(strdup(text)) };
	return group;
}

void status_add(struct status *status, const struct status_group *group)
{
	struct status_group *own = group_for(status, group->kind, group->text);

	ranges_append(&own->ranks, &group->ranks);
	ranges_append(&own->needs, &group->needs);
	own->longest_ms = MAX(own->longest_ms, group->longest_ms);
}

void status_add_rank(struct status *status, enum status_kind kind, const char *text, uint32_t rank)
{
	ranges_append_one(&group_for(status, kind, text)->ranks, rank);
}

void status_read(struct status *status, struct reader *reader, const struct layout *layout)
{
	struct rank_set nodes;

	rank_set_read(&nodes, reader, layout->node_count);
	ranges_append(&status->nodes, &nodes);
	rank_set_free(&nodes);
	while (reader->rest.size && !reader->failed) {
		struct status_group group = { .kind = read_below(reader, STATUS_KINDS) };

		group.text = read_text(reader);
		group.longest_ms = read_u32(reader);
		rank_set_read(&group.ranks, reader, layout->rank_count);
		rank_set_read(&group.needs, reader, layout->rank_count);
		if (!reader->failed)
			status_add(status, &group);
		rank_set_free(&group.ranks);
		rank_set_free(&group.needs);
	}
}

static void free_group(struct status_group *group)
{
	free((char *)group->text);
	rank_set_free(&group->ranks);
	rank_set_free(&group->needs);
}

void status_sort(struct status *status)
{
	uint32_t kept = 0;

	ranges_sort(&status->nodes);
	FOR_EACH_GROUP(group, status) {
		ranges_sort(&group->ranks);
		ranges_sort(&group->needs);
		if (group->ranks.run_count)
			status->groups[kept++] = *group;
		else
			free_group(group);
	}
	status->group_count = kept;
}

void status_write(const struct status *status, struct writer *writer)
{
	rank_set_write(&status->nodes, writer);
	FOR_EACH_GROUP(group, status) {
		write_u32(writer, group->kind);
		write_text(writer, group->text);
		write_u32(writer, group->longest_ms);
		rank_set_write(&group->ranks, writer);
		rank_set_write(&group->needs, writer);
	}
}

void status_free(struct status *status)
{
	FOR_EACH_GROUP(group, status)
		free_group(group);
	free(status->groups);
	rank_set_free(&status->nodes);
	*status = (struct status){ 0 };
}
