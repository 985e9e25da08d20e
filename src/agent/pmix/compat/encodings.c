#include "agent/pmix/compat/encodings.h"

#include <stdatomic.h>

#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/local/process.h"

static atomic_bool is_used[ENCODING_COUNT];
static enum encoding libpmix_has;

bool encodings_are_mixed(void)
{
	return is_used[ENCODING_NATIVE] && is_used[ENCODING_FIXED_WIDTH];
}

void encodings_on_accept(enum encoding encoding)
{
	is_used[encoding] = true;
}

void encodings_on_greeting(const struct greeting *client)
{
	if (!client->is_tool)
		libpmix_has = client->encoding;
}

bool encodings_differ(const struct greeting *client)
{
	return !client->is_tool && client->encoding != libpmix_has;
}

static void warn(const struct caller *caller)
{
	report_warning(&this_agent,
		       "%s runs programs of PMIx 3 and of a later release at once, and libpmix "
		       "serves only the last to connect; rank %u misses an event, or gets an "
		       "error from a call. Use one release on a node",
		       job_host(&this_agent.job), caller->client.rank);
}

static void refuse(const struct caller *caller)
{
	warn(caller);
	connection_reply_status(caller, PMIX_ERR_NOT_SUPPORTED);
}

/* libpmix keeps the description that it has packed for the first client of hash. An empty reply is
 * an error. */
static void refuse_init(const struct caller *caller)
{
	report_warning(
		&this_agent,
		"rank %u cannot start on %s: libpmix cannot give the store hash both to PMIx 3 and "
		"to a later release. Use one release on a node, or let PMIx 3 use its shared store",
		caller->client.rank, job_host(&this_agent.job));
	connection_reply(caller, &(struct writer){ 0 });
}

static void take_abort(struct request *request)
{
	const pmix_status_t status = message_read_status(&request->message);
	char *text = message_read_text(&request->message);

	ranks_on_abort(&this_agent, request->caller->client.rank, status, text);
	free(text);
}

/* Nobody waits for a deregistration. */
bool encodings_on_request(struct request *request, uint8_t command)
{
	if (command == COMMAND_FINALIZE) {
		message_write_as(request->replacement, libpmix_has, &command, 1, PMIX_COMMAND);
		return false;
	}
	if (command == COMMAND_ABORT)
		take_abort(request);
	else if (command == COMMAND_DEREGISTER_EVENTS)
		connection_reply_status(request->caller, PMIX_SUCCESS);
	else
		refuse(request->caller);
	return true;
}

/* A message begins with the count 1, whose first byte is 0 only if it has a fixed width. */
bool encodings_on_message(const struct caller *caller, struct bytes body, bool is_reply)
{
	struct message message = { reader_of(body), body.size && !body.data[0]
							    ? ENCODING_FIXED_WIDTH
							    : ENCODING_NATIVE };
	pmix_status_t status;

	if (!encodings_are_mixed() || caller->client.is_tool || !body.size ||
	    message.encoding == caller->client.encoding)
		return false;
	if (!is_reply) {
		warn(caller);
		return true;
	}
	if (caller->tag == caller->first_tag) {
		refuse_init(caller);
		return true;
	}
	status = message_read_status(&message);
	if (reader_done(&message.reader))
		connection_reply_status(caller, status);
	else
		refuse(caller);
	return true;
}
