#include "agent/pmix/requests/group_table.h"

#include <pthread.h>
#include <sys/queue.h>

#include "agent/codec/directives.h"
#include "agent/local/process.h"

struct group {
	LIST_ENTRY(group) newest_first;
	char *name;
	struct proc_list members;
};

static struct {
	pthread_mutex_t lock;
	LIST_HEAD(, group) groups;
} table = { .lock = PTHREAD_MUTEX_INITIALIZER };

void group_table_add(const char *name, const pmix_proc_t members[], size_t count)
{
	struct group *group = NEW(struct group, .name = must(strdup(name)),
				  .members = proc_list_copy(members, count));

	proc_list_sort(group->members);
	pthread_mutex_lock(&table.lock);
	LIST_INSERT_HEAD(&table.groups, group, newest_first);
	pthread_mutex_unlock(&table.lock);
}

/* The event goes to the members. */
void group_table_on_event(pmix_status_t code, const pmix_info_t info[], size_t count)
{
	const char *name = directive_text(info, count, PMIX_GROUP_ID);
	const pmix_value_t *range =
		directive_value(info, count, PMIX_EVENT_CUSTOM_RANGE, PMIX_DATA_ARRAY);
	const pmix_data_array_t *members = range ? range->data.darray : NULL;

	if (code == PMIX_GROUP_CONSTRUCT_COMPLETE && name && members && members->size &&
	    members->type == PMIX_PROC)
		group_table_add(name, members->array, members->size);
}

/* Locked. */
static struct group *find(const char *name, uint32_t rank)
{
	struct group *group;

	LIST_FOREACH(group, &table.groups, newest_first)
		if (strcmp(group->name, name) == 0 &&
		    proc_list_has(group->members, this_agent.job.nspace, rank))
			break;
	return group;
}

void group_table_remove(const char *name, uint32_t rank)
{
	struct group *group;

	pthread_mutex_lock(&table.lock);
	group = find(name, rank);
	if (group) {
		LIST_REMOVE(group, newest_first);
		free(group->name);
		free(group->members.items);
		free(group);
	}
	pthread_mutex_unlock(&table.lock);
}

struct proc_list group_table_find(const char *name, uint32_t rank)
{
	struct proc_list members = { 0 };
	const struct group *group;

	pthread_mutex_lock(&table.lock);
	group = find(name, rank);
	if (group)
		members = proc_list_copy(group->members.items, group->members.count);
	pthread_mutex_unlock(&table.lock);
	return members;
}

/* A rank past the group's end stays as it is, and is refused as one of an unknown namespace. */
bool group_table_expand(struct proc_list *procs, uint32_t rank)
{
	struct writer expanded = { 0 };
	bool has_group = false;

	pthread_mutex_lock(&table.lock);
	for (size_t i = 0; i < procs->count && !LIST_EMPTY(&table.groups); i++) {
		const pmix_proc_t *proc = &procs->items[i];
		const struct group *group = find(proc->nspace, rank);
		size_t count = 1;

		if (group && proc->rank == PMIX_RANK_WILDCARD) {
			proc = group->members.items;
			count = group->members.count;
		} else if (group && proc->rank < group->members.count) {
			proc = &group->members.items[proc->rank];
		}
		has_group |= group != NULL;
		write_raw(&expanded, proc, count * sizeof(*proc));
	}
	pthread_mutex_unlock(&table.lock);
	if (has_group) {
		const struct bytes all = must_write(&expanded);

		free(procs->items);
		*procs = (struct proc_list){ must_copy(all.data, all.size),
					     all.size / sizeof(pmix_proc_t) };
	}
	writer_free(&expanded);
	return has_group;
}
