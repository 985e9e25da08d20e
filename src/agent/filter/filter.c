/* Which requests are looked at, and by whom. */
#include "agent/filter/filter.h"

#include <pmix.h>

#include "agent/agent.h"
#include "agent/connect.h"
#include "agent/directives.h"
#include "agent/filter/fence_status.h"
#include "agent/filter/repack.h"
#include "agent/group.h"
#include "agent/group_data.h"
#include "agent/group_get.h"
#include "agent/group_table.h"

#define FIRST_REQUEST_TAG 100
#define LAST_REQUEST_TAG (FIRST_REQUEST_TAG + (UINT32_MAX - FIRST_REQUEST_TAG) / 2)

void filter_prove(void)
{
	if (!connection_has_carried_both())
		agent_cannot("Build dconn with a release of PMIx that its manual lists.",
			     "see the messages of %s, and so not make sure that a failed fence is "
			     "reported",
			     PMIx_Get_version());
}

/* Before PMIx 6 a client passes a group's name on, and only the oldest servers know of groups. */
static bool on_fence(struct request *request)
{
	const struct greeting *client = &request->caller->client;
	struct proc_list procs = message_read_procs(&request->message);
	const struct bytes directives = request->message.reader.rest;
	struct info_array info = message_read_info(&request->message);
	bool is_answered;

	filter_prove();
	if (client->encoding == ENCODING_NATIVE && group_table_expand(&procs, client->rank)) {
		message_write(request->replacement, &(uint8_t){ COMMAND_FENCE }, 1, PMIX_COMMAND);
		message_write_procs(request->replacement, procs);
		write_raw(request->replacement, directives.data, directives.size);
	}
	is_answered = fence_status_on_request(request->caller, procs,
					      directives_of(info.items, info.count).timeout_ms);
	info_array_release(&info);
	free(procs.items);
	return is_answered;
}

static request_fn *handler_of(uint8_t command)
{
	static request_fn *const handlers[] = {
		[COMMAND_FENCE] = on_fence,
		[COMMAND_GET] = group_get_on_request,
		[COMMAND_CONNECT] = connect_on_request,
		[COMMAND_DISCONNECT] = disconnect_on_request,
		[COMMAND_GROUP_CONSTRUCT] = group_on_construct,
		[COMMAND_GROUP_DESTRUCT] = group_on_destruct,
	};

	return command < COUNT_OF(handlers) ? handlers[command] : NULL;
}

static void insist_on(const struct message *message, const struct greeting *client)
{
	if (message->reader.failed)
		agent_cannot("Use one release of PMIx for both.",
			     "read a request of rank %u, which has PMIx %u.%u.%u, with its own %s",
			     client->rank, client->release >> 16, (uint8_t)(client->release >> 8),
			     (uint8_t)client->release, PMIx_Get_version());
}

/* Low tags are for heartbeats and the like. From PMIx 6 on, high ones are the server's to give. */
static bool is_request(const struct caller *caller)
{
	return caller->tag >= FIRST_REQUEST_TAG &&
	       (caller->client.release < RELEASE(6, 0, 0) || caller->tag <= LAST_REQUEST_TAG);
}

static bool wants(const struct caller *caller, struct bytes start)
{
	struct message message = { reader_of(start), caller->client.encoding };
	uint8_t command;

	if (!is_request(caller) || !start.size)
		return false;
	command = message_read_command(&message);
	insist_on(&message, &caller->client);
	if (command == COMMAND_COMMIT)
		group_on_commit(caller->client.rank);
	return command == COMMAND_GET ? !group_data_is_empty() : handler_of(command) != NULL;
}

static bool on_request(const struct caller *caller, struct bytes body, struct writer *replacement)
{
	struct request request = { caller,
				   { reader_of(body), caller->client.encoding },
				   replacement };
	request_fn *handler = handler_of(message_read_command(&request.message));
	const bool is_taken = handler && handler(&request);

	insist_on(&request.message, &caller->client);
	return is_taken;
}

static bool on_reply(const struct caller *caller, struct bytes body)
{
	return fence_status_on_reply(caller, body) ||
	       (is_request(caller) && repack_on_reply(caller, body));
}

void filter_install(void)
{
	static const struct connection_handlers handlers = { wants, on_request, on_reply,
							     fence_status_on_close };

	/* A libpmix that was built for debugging would have ranks tag each value with its type. */
	setenv("PMIX_MCA_bfrops_base_default_type", "1", true);
	/* libpmix would end a fence within the node by itself. */
	setenv("PMIX_MCA_pmix_server_fence_localonly_opt", "0", true);
	connection_set_handlers(&handlers);
}
