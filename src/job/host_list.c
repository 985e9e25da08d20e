#include "job/host_list.h"

#include <string.h>
#include <sys/param.h>

#include "job/layout.h"
#include "util/text.h"

/* Takes one entry off the list. Returns its slots, or 0 if it is malformed. */
static uint32_t take_entry(struct host_list *list)
{
	const size_t length = strcspn(list->rest, ",");
	uint32_t slots = 1;
	char *colon;

	if (length >= sizeof(list->name))
		return 0;
	memcpy(list->name, list->rest, length);
	list->name[length] = '\0';
	list->rest = list->rest[length] ? list->rest + length + 1 : NULL;
	colon = strchr(list->name, ':');
	if (colon && !text_to_number(colon + 1, 1, MAX_RANKS, &slots))
		return 0;
	if (colon)
		*colon = '\0';
	return list->name[0] ? slots : 0;
}

bool host_list_open(struct host_list *list, const char *text, uint32_t rank_count,
		    struct dconn_error *error)
{
	*list = (struct host_list){ .rest = text, .rank_count = rank_count };
	while (list->rest) {
		const uint32_t slots = take_entry(list);

		if (!slots)
			return error_set(error, "\"%.100s\" is no list of HOST or HOST:SLOTS",
					 text);
		list->slot_count += slots;
	}
	list->rest = text;
	return true;
}

bool host_list_next(struct host_list *list)
{
	uint64_t end;

	if (!list->rest)
		return false;
	list->slots_seen += take_entry(list);
	if (list->rank_count <= list->slot_count)
		end = MIN(list->slots_seen, list->rank_count);
	else
		end = howmany(list->slots_seen * list->rank_count, list->slot_count);
	list->share = (uint32_t)end - list->ranks_given;
	list->ranks_given = (uint32_t)end;
	return true;
}
