/*
 * Each node gives a construct a context id, drawn at random so that no head need count them, and
 * its members' data. The first node's id becomes the group's.
 */
#include "agent/group.h"

#include <pmix.h>
#include <sodium.h>

#include "agent/agent.h"
#include "agent/bridge.h"
#include "agent/fence.h"
#include "agent/info_list.h"
#include "agent/meeting.h"
#include "util/text.h"

struct operation {
	bool constructs, wants_id;
	pmix_data_array_t members;
	pmix_data_array_t results; /* libpmix reads them until it releases them */
	struct bridged_reply reply;
	pmix_info_cbfunc_t done;
	void *context;
};

static void release_operation(void *argument)
{
	struct operation *operation = argument;

	bridge_remove(&operation->reply);
	if (operation->results.array)
		info_array_free(&operation->results);
	free(operation->members.array);
	free(operation);
}

/* A meeting brings the id alone. */
static void add_results(struct info_list list, struct operation *operation, struct bytes all)
{
	struct reader reader = reader_of(all);
	const size_t id = (size_t)read_u64(&reader);
	struct writer joined = { 0 };
	struct bytes data;

	while (reader.rest.size && !reader.failed) {
		data = read_bytes(&reader);
		write_raw(&joined, data.data, data.size);
		read_u64(&reader);
	}
	data = must_write(&joined);
	if (bridge_is_needed()) {
		operation->reply =
			(struct bridged_reply){ .id = id, .members = &operation->members };
		bridge_add(&operation->reply);
	}
	if (operation->wants_id || operation->reply.members)
		info_add(list, PMIX_GROUP_CONTEXT_ID, &id, PMIX_SIZE);
	info_add(list, PMIX_GROUP_MEMBERSHIP, &operation->members, PMIX_DATA_ARRAY);
	if (data.size)
		info_add(list, PMIX_GROUP_ENDPT_DATA,
			 &(pmix_byte_object_t){ (char *)data.data, data.size }, PMIX_BYTE_OBJECT);
	writer_free(&joined);
}

static void on_met(pmix_status_t status, const char *data, size_t size, void *context,
		   pmix_release_cbfunc_t release, void *owner)
{
	struct operation *operation = context;

	if (status == PMIX_SUCCESS && operation->constructs) {
		struct info_list list = info_list_start();

		add_results(list, operation, (struct bytes){ (const uint8_t *)data, size });
		operation->results = info_list_finish(list);
	}
	if (release)
		release(owner);
	operation->done(status, operation->results.array, operation->results.size,
			operation->context, release_operation, operation);
}

/* Neither 0 nor all ones, which libpmix and Open MPI take for none, even if cut to 32 bits. */
static uint64_t draw_id(void)
{
	uint64_t id;

	randombytes_buf(&id, sizeof(id));
	return (id | 2) & ~UINT64_C(1);
}

static struct bytes own_share(uint64_t id, const pmix_info_t info[], size_t count)
{
	const pmix_value_t *value =
		directive_value(info, count, PMIX_GROUP_ENDPT_DATA, PMIX_BYTE_OBJECT);
	struct writer writer = { 0 };
	struct bytes share;

	write_u64(&writer, id);
	write_bytes(&writer, value ? (struct bytes){ (const uint8_t *)value->data.bo.bytes,
						     value->data.bo.size }
				   : (struct bytes){ 0 });
	share = must_write(&writer);
	share.data = memcpy(must(malloc(share.size)), share.data, share.size);
	writer_free(&writer);
	return share;
}

static void start(struct operation *operation, const char *name, const pmix_info_t info[],
		  size_t info_count)
{
	const pmix_proc_t *procs = operation->members.array;
	const size_t count = operation->members.size;
	char *purpose =
		must(text_create("%s %s", operation->constructs ? "group" : "ungroup", name));
	struct directives directives = directives_ahead_of_libpmix(info, info_count);
	const uint64_t id = draw_id();
	struct bytes share = { 0 };

	directives.collect = operation->constructs;
	if (meeting_is_needed(procs, count)) {
		meeting_join(purpose, procs, count, directives, &id, on_met, operation);
	} else {
		if (operation->constructs)
			share = own_share(id, info, info_count);
		fence_exchange(purpose, procs, count, directives, (char *)share.data, share.size,
			       on_met, operation);
	}
	free(purpose);
}

pmix_status_t group_upcall(pmix_group_operation_t kind, char name[], const pmix_proc_t procs[],
			   size_t proc_count, const pmix_info_t info[], size_t info_count,
			   pmix_info_cbfunc_t done, void *context)
{
	static const char *const known[] = { PMIX_TIMEOUT,          PMIX_GROUP_ASSIGN_CONTEXT_ID,
					     PMIX_GROUP_INFO,       PMIX_EMBED_BARRIER,
					     PMIX_GROUP_LOCAL_ONLY, NULL };
	struct operation *operation;

	/* Unless this one is answered by the return, PMIx 5.0 makes it twice, and frees it twice.
	 */
	if (kind == PMIX_GROUP_DESTRUCT &&
	    directive_is_set(info, info_count, PMIX_GROUP_LOCAL_ONLY))
		return PMIX_OPERATION_SUCCEEDED;
	if (!proc_count || directives_refused(info, info_count, known)) {
		done(PMIX_ERR_NOT_SUPPORTED, NULL, 0, context, NULL, NULL);
		return PMIX_SUCCESS;
	}
	operation = must(malloc(sizeof(*operation)));
	*operation = (struct operation){
		.constructs = kind == PMIX_GROUP_CONSTRUCT,
		.wants_id = directive_is_set(info, info_count, PMIX_GROUP_ASSIGN_CONTEXT_ID),
		.members = { PMIX_PROC, proc_count, must(calloc(proc_count + 1, sizeof(*procs))) },
		.done = done,
		.context = context,
	};
	memcpy(operation->members.array, procs, proc_count * sizeof(*procs));
	start(operation, name, info, info_count);
	return PMIX_SUCCESS;
}
