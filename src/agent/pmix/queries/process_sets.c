#include "agent/pmix/queries/process_sets.h"

#include <pmix.h>

#include "agent/local/process.h"
#include "util/text.h"

#define PREFIX "app://"

static uint32_t count_of(const struct layout *layout)
{
	return layout->app_count > 1 ? layout->app_count : 0;
}

void process_sets_add_count(struct info_list list)
{
	info_add(list, PMIX_QUERY_NUM_PSETS, &(size_t){ count_of(&this_agent.job.layout) },
		 PMIX_SIZE);
}

void process_sets_add_names(struct info_list list)
{
	struct writer names = { 0 };

	for (uint32_t app = 0; app < count_of(&this_agent.job.layout); app++) {
		char name[sizeof(PREFIX "4294967295")];

		text_format(name, sizeof(name), PREFIX "%u", app);
		join_item(&names, name);
	}
	info_add_joined(list, PMIX_QUERY_PSET_NAMES, &names);
}

pmix_status_t process_sets_add_members(struct info_list list, const char *name)
{
	const struct layout *layout = &this_agent.job.layout;
	pmix_data_array_t array = { .type = PMIX_PROC };
	pmix_proc_t *members;
	uint32_t app;

	if (!count_of(layout) || !text_begins_with(name, PREFIX) ||
	    !text_to_number(name + strlen(PREFIX), 0, layout->app_count - 1, &app))
		return PMIX_ERR_NOT_FOUND;
	array.array = members = must(calloc(layout->rank_count, sizeof(*members)));
	for (uint32_t rank = 0; rank < layout->rank_count; rank++) {
		if (layout->app_of[rank] == app) {
			PMIX_LOAD_PROCID(&members[array.size], this_agent.job.nspace, rank);
			array.size++;
		}
	}
	info_add(list, PMIX_QUERY_PSET_MEMBERSHIP, &array, PMIX_DATA_ARRAY);
	free(members);
	return PMIX_SUCCESS;
}
