#include "agent/group_get.h"

#include <pmix.h>

#include "agent/agent.h"
#include "agent/directives.h"
#include "agent/group_data.h"
#include "util/text.h"

#define RESERVED_PREFIX "pmix"

struct get {
	char *nspace;
	pmix_rank_t rank;
	struct info_array info;
	char *key;
};

/* The reply to a get is a block of one rank's values. Each of these is qualified by the id. */
static void answer_get(const struct caller *caller, const pmix_proc_t *member, size_t id,
		       struct info_array given)
{
	struct writer block = { 0 }, body = { 0 };
	struct bytes bytes;

	message_write(&block, member, 1, PMIX_PROC);
	for (size_t i = 0; i < given.count; i++) {
		pmix_info_t pair[] = { given.items[i],
				       { PMIX_GROUP_CONTEXT_ID, PMIX_INFO_QUALIFIER,
					 .value = { PMIX_SIZE, .data.size = id } } };
		pmix_data_array_t array = { PMIX_INFO, COUNT_OF(pair), pair };
		const pmix_value_t value = { PMIX_DATA_ARRAY, .data.darray = &array };

		message_write_key_value(&block, PMIX_QUALIFIED_VALUE, &value);
	}
	bytes = must_write(&block);
	message_write_status(&body, ENCODING_NATIVE, PMIX_SUCCESS);
	message_write(&body, &(pmix_byte_object_t){ (char *)bytes.data, bytes.size }, 1,
		      PMIX_BYTE_OBJECT);
	connection_reply(caller, &body);
	writer_free(&block);
}

static bool answer_if_group_info(const struct caller *caller, const struct get *get)
{
	const size_t id =
		(size_t)directive_integer(get->info.items, get->info.count, PMIX_GROUP_CONTEXT_ID);
	struct info_array given = info_array_unpack(group_data_info(id, get->rank));
	const bool is_given = directive_find(given.items, given.count, get->key) != NULL;
	pmix_proc_t member;

	PMIX_LOAD_PROCID(&member, get->nspace, get->rank);
	if (is_given)
		answer_get(caller, &member, id, given);
	info_array_release(&given);
	return is_given;
}

/* The fetch cannot wait for long, since the member has committed. */
static void allow_fetch(struct get *get, struct writer *request)
{
	if (!directive_is_set(get->info.items, get->info.count, PMIX_IMMEDIATE) ||
	    text_begins_with(get->key, RESERVED_PREFIX) || !group_data_committed(get->rank, NULL))
		return;
	for (size_t i = 0; i < get->info.count; i++) {
		if (PMIX_CHECK_KEY(&get->info.items[i], PMIX_IMMEDIATE)) {
			PMIX_VALUE_DESTRUCT(&get->info.items[i].value);
			get->info.items[i].value = (pmix_value_t){ PMIX_BOOL, .data.flag = false };
		}
	}
	message_write(request, &(uint8_t){ COMMAND_GET }, 1, PMIX_COMMAND);
	message_write(request, &get->nspace, 1, PMIX_STRING);
	message_write(request, &get->rank, 1, PMIX_PROC_RANK);
	message_write_info(request, get->info.items, get->info.count);
	message_write(request, &get->key, 1, PMIX_STRING);
}

/* Reads a copy of the message, since a get that has no key is no fault. */
bool group_get_on_request(struct request *request)
{
	struct message message = request->message;
	struct get get = { .nspace = message_read_text(&message) };
	bool is_taken = false;

	get.rank = message_read_rank(&message);
	get.info = message_read_info(&message);
	get.key = message_read_text(&message);
	if (!message.reader.failed && strcmp(get.nspace, agent.job.nspace) == 0) {
		is_taken = answer_if_group_info(request->caller, &get);
		if (!is_taken)
			allow_fetch(&get, request->replacement);
	}
	info_array_release(&get.info);
	free(get.key);
	free(get.nspace);
	return is_taken;
}
