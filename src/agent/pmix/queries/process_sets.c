#include "agent/pmix/queries/process_sets.h"

#include <pmix.h>

#include "agent/local/process.h"
#include "util/text.h"

#define PREFIX "app://"

struct set_name {
	char text[sizeof(PREFIX "4294967295")];
};

static struct set_name name_of(uint32_t app)
{
	struct set_name name;

	text_format(name.text, sizeof(name.text), PREFIX "%u", app);
	return name;
}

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
		const struct set_name name = name_of(app);

		if (app)
			write_u8(&names, ',');
		write_raw(&names, name.text, strlen(name.text));
	}
	write_u8(&names, '\0');
	info_add_text(list, PMIX_QUERY_PSET_NAMES, (const char *)must_write(&names).data);
	writer_free(&names);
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
