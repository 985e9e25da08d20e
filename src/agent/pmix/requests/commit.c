#include "agent/pmix/requests/commit.h"

#include "agent/codec/entries.h"
#include "agent/data/dmodex.h"
#include "agent/data/kvs.h"
#include "agent/local/process.h"

/* For each scope that has any: its name, and a buffer of keys and values. */
static bool read_lists(struct message *message, struct writer lists[SCOPE_COUNT])
{
	while (message->reader.rest.size && !message->reader.failed) {
		const pmix_scope_t scope = message_read_scope(message);
		struct message buffer = message_read_buffer(message);

		entries_add_packed(&lists[scope == PMIX_LOCAL ? SCOPE_LOCAL : SCOPE_REMOTE],
				   &buffer);
		if (buffer.reader.failed)
			return false;
	}
	return !lists[SCOPE_LOCAL].failed && !lists[SCOPE_REMOTE].failed;
}

/* A client may have a type of value that the agent's libpmix does not know. */
bool commit_on_request(struct request *request)
{
	const uint32_t rank = request->caller->client.rank;
	struct writer lists[SCOPE_COUNT] = { 0 };
	const bool is_read = read_lists(&request->message, lists);

	if (is_read) {
		kvs_commit(&this_agent, rank,
			   (struct bytes[]){ [SCOPE_LOCAL] = must_write(&lists[SCOPE_LOCAL]),
					     [SCOPE_REMOTE] = must_write(&lists[SCOPE_REMOTE]) });
		dmodex_on_local_change(&this_agent, rank);
	}
	writer_free(&lists[SCOPE_LOCAL]);
	writer_free(&lists[SCOPE_REMOTE]);
	connection_reply_status(request->caller,
				is_read ? PMIX_SUCCESS : PMIX_ERR_UNKNOWN_DATA_TYPE);
	return true;
}
