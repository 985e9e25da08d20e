#include "agent/pmix/upcalls/query_request.h"

#include "agent/pmix/upcalls/query.h"
#include "util/must.h"

struct asked {
	struct caller caller;
	struct query_array queries;
};

static bool knows_all_keys(struct query_array queries)
{
	for (size_t i = 0; i < queries.count; i++)
		for (char *const *key = queries.items[i].keys; key && *key; key++)
			if (!query_knows(*key))
				return false;
	return queries.count > 0;
}

static void reply(pmix_status_t status, pmix_info_t *results, size_t count, void *context,
		  pmix_release_cbfunc_t release, void *owner)
{
	struct asked *asked = context;
	struct writer body = { 0 };

	message_write_status(&body, ENCODING_NATIVE, status);
	if (status == PMIX_SUCCESS)
		message_write_info(&body, results, count);
	connection_reply(&asked->caller, &body);
	if (release)
		release(owner);
	query_array_release(&asked->queries);
	free(asked);
}

/* Reads a copy of the message: what the agent cannot read, libpmix may. */
bool query_on_request(struct request *request)
{
	struct message message = request->message;
	struct query_array queries;
	struct asked *asked;
	pmix_status_t status;

	if (message.encoding != ENCODING_NATIVE)
		return false;
	queries = message_read_queries(&message);
	if (message.reader.failed || !knows_all_keys(queries)) {
		query_array_release(&queries);
		return false;
	}
	asked = NEW(struct asked, *request->caller, queries);
	status = query_upcall(NULL, queries.items, queries.count, reply, asked);
	if (status != PMIX_SUCCESS)
		reply(status, NULL, 0, asked, NULL, NULL);
	return true;
}
