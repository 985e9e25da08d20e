/* Which requests are looked at, and by whom. */
#include "agent/pmix/filter.h"

#include <pmix.h>

#include "agent/local/process.h"
#include "agent/local/programs.h"
#include "agent/pmix/compat/cleanup.h"
#include "agent/pmix/compat/default_handler.h"
#include "agent/pmix/compat/encodings.h"
#include "agent/pmix/compat/entry_queue.h"
#include "agent/pmix/compat/iof_push.h"
#include "agent/pmix/compat/repack.h"
#include "agent/pmix/requests/barrier.h"
#include "agent/pmix/requests/collective.h"
#include "agent/pmix/requests/commit.h"
#include "agent/pmix/requests/get.h"
#include "agent/pmix/requests/group.h"
#include "agent/pmix/requests/init.h"
#include "agent/pmix/requests/listen.h"
#include "agent/pmix/requests/program.h"
#include "agent/pmix/upcalls/log.h"
#include "agent/pmix/upcalls/notify.h"
#include "agent/pmix/upcalls/query_request.h"
#include "agent/store/namespace.h"
#include "util/log.h"

#define FIRST_REQUEST_TAG 100
#define LAST_REQUEST_TAG (FIRST_REQUEST_TAG + (UINT32_MAX - FIRST_REQUEST_TAG) / 2)

void filter_assert_in_force(void)
{
	if (!connection_has_carried_both())
		agent_cannot("Build dconn with a release of PMIx that its manual lists.",
			     "see the messages of %s, and so not exchange its ranks' data",
			     PMIx_Get_version());
}

static request_fn *handler_of(uint8_t command)
{
	static request_fn *const handlers[] = {
		[COMMAND_INIT] = init_on_request,
		[COMMAND_ABORT] = program_on_abort_request,
		[COMMAND_COMMIT] = commit_on_request,
		[COMMAND_FENCE] = barrier_on_fence,
		[COMMAND_GET] = get_on_request,
		[COMMAND_FINALIZE] = program_on_finalize_request,
		[COMMAND_SPAWN] = program_on_spawn_request,
		[COMMAND_CONNECT] = barrier_on_connect,
		[COMMAND_DISCONNECT] = barrier_on_disconnect,
		[COMMAND_NOTIFY] = notify_on_request,
		[COMMAND_REGISTER_EVENTS] = listen_on_request,
		[COMMAND_DEREGISTER_EVENTS] = default_handler_on_deregister,
		[COMMAND_LOG] = log_on_request,
		[COMMAND_JOB_CONTROL] = cleanup_on_job_control,
		[COMMAND_QUERY] = query_on_request,
		[COMMAND_GROUP_CONSTRUCT] = group_on_construct,
		[COMMAND_GROUP_DESTRUCT] = group_on_destruct,
		[COMMAND_REFRESH] = get_on_refresh,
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

/* Those that can last, and that always have a reply. */
static void note_call(const struct caller *caller, uint8_t command)
{
	static const struct call_type types[] = {
		[COMMAND_INIT] = { "PMIx_Init", CALL_OTHER },
		[COMMAND_ABORT] = { "PMIx_Abort", CALL_OTHER },
		[COMMAND_FENCE] = { "PMIx_Fence", CALL_COLLECTIVE },
		[COMMAND_GET] = { "PMIx_Get", CALL_GET },
		[COMMAND_FINALIZE] = { "PMIx_Finalize", CALL_OTHER },
		[COMMAND_PUBLISH] = { "PMIx_Publish", CALL_OTHER },
		[COMMAND_LOOKUP] = { "PMIx_Lookup", CALL_OTHER },
		[COMMAND_UNPUBLISH] = { "PMIx_Unpublish", CALL_OTHER },
		[COMMAND_SPAWN] = { "PMIx_Spawn", CALL_OTHER },
		[COMMAND_CONNECT] = { "PMIx_Connect", CALL_COLLECTIVE },
		[COMMAND_DISCONNECT] = { "PMIx_Disconnect", CALL_COLLECTIVE },
		[COMMAND_QUERY] = { "PMIx_Query_info", CALL_OTHER },
		[COMMAND_LOG] = { "PMIx_Log", CALL_OTHER },
		[COMMAND_JOB_CONTROL] = { "PMIx_Job_control", CALL_OTHER },
		[COMMAND_GROUP_CONSTRUCT] = { "PMIx_Group_construct", CALL_COLLECTIVE },
		[COMMAND_GROUP_DESTRUCT] = { "PMIx_Group_destruct", CALL_COLLECTIVE },
		[COMMAND_REFRESH] = { "PMIx_Get", CALL_GET },
	};

	if (command < COUNT_OF(types) && types[command].name)
		calls_begin(caller_call_id(caller), &types[command], caller->pid);
}

/* Of a tool's requests, only the gets and the registrations for clean-up and events are ours. */
static bool wants(const struct caller *caller, struct bytes start)
{
	struct message message = { reader_of(start), caller->client.encoding };
	uint8_t command;

	if (!is_request(caller) || !start.size)
		return false;
	command = message_read_command(&message);
	iof_push_warn(&caller->client, command);
	if (caller->client.is_tool) {
		log_debug("a tool asks for %s", message_command_name(command));
		return command == COMMAND_GET || command == COMMAND_JOB_CONTROL ||
		       command == COMMAND_REGISTER_EVENTS || command == COMMAND_DEREGISTER_EVENTS;
	}
	log_debug("rank %u asks for %s", caller->client.rank, message_command_name(command));
	insist_on(&message, &caller->client);
	note_call(caller, command);
	return handler_of(command) || encodings_differ(&caller->client);
}

static bool on_request(const struct caller *caller, struct bytes body, struct writer *replacement)
{
	struct request request = { caller,
				   { reader_of(body), caller->client.encoding },
				   replacement };
	const uint8_t command = message_read_command(&request.message);
	bool is_taken;

	if (command != COMMAND_INIT && !caller->client.is_tool)
		filter_assert_in_force();
	is_taken = handler_of(command) && handler_of(command)(&request);
	if (!is_taken && encodings_differ(&caller->client))
		is_taken = encodings_on_request(&request, command);
	insist_on(&request.message, &caller->client);
	return is_taken;
}

static bool on_reply(const struct caller *caller, struct bytes body)
{
	if (caller->tag && caller->tag == caller->first_tag)
		entry_queue_on_started(caller->fd);
	program_on_reply(caller);
	return encodings_on_message(caller, body, is_request(caller)) ||
	       init_on_reply(caller, body) || (is_request(caller) && repack_on_reply(caller, body));
}

static void on_greeting(const struct caller *caller)
{
	encodings_on_greeting(&caller->client);
	if (!caller->client.is_tool)
		program_on_connect(caller->pid);
	init_on_greeting(caller);
}

/* A greeting may change libpmix's encoding between our reading of a request and its own. */
static bool must_wait(const struct caller *caller)
{
	return (!caller->first_tag && namespace_is_completing()) ||
	       (encodings_are_mixed() && connection_any_ungreeted());
}

void filter_install(void)
{
	static const struct connection_handlers handlers = {
		on_greeting, must_wait, wants, on_request, on_reply,
	};

	/* A libpmix that was built for debugging would have ranks tag each value with its type. */
	setenv("PMIX_MCA_bfrops_base_default_type", "1", true);
	/* If a fence does reach libpmix, we are to hear of it, even one within the node. */
	setenv("PMIX_MCA_pmix_server_fence_localonly_opt", "0", true);
	collective_init();
	connection_set_handlers(&handlers);
}
