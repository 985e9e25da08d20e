#include "agent/pmix/upcalls/log.h"

#include <pmix.h>

#include "agent/codec/directives.h"
#include "agent/local/process.h"
#include "agent/pmix/flow/open_calls.h"
#include "util/text.h"

#define MAX_LOGGED ((size_t)1 << 20)

struct pending {
	pmix_op_cbfunc_t done;
	void *context;
	pmix_status_t status;
	size_t size;
};

static const char *const channel_keys[] = {
	PMIX_LOG_STDOUT, PMIX_LOG_STDERR, PMIX_LOG_SYSLOG, PMIX_LOG_LOCAL_SYSLOG, NULL,
};

static const char *const directive_keys[] = {
	PMIX_LOG_ONCE,       PMIX_LOG_SOURCE, PMIX_LOG_SYSLOG_PRI,
	PMIX_LOG_TAG_OUTPUT, PMIX_TIMEOUT,    NULL,
};

static void answer(void *context)
{
	struct pending *pending = context;

	pending->done(pending->status, pending->context);
	free(pending);
}

static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct pending *pending = context;

	open_calls_release(pending->size);
	pending->status = pmix_status_of(status);
	answer(pending);
}

static void write_author(struct writer *body, const pmix_proc_t *client)
{
	char author[sizeof("rank 4294967295")] = "tool";

	if (strcmp(client->nspace, this_agent.job.nspace) == 0)
		text_format(author, sizeof(author), "rank %u", client->rank);
	write_text(body, author);
}

static pmix_status_t write_entries(struct writer *body, const pmix_info_t data[], size_t count,
				   bool once)
{
	bool served = directive_find(data, count, PMIX_LOG_SYSLOG) ||
		      directive_find(data, count, PMIX_LOG_LOCAL_SYSLOG);

	for (size_t i = 0; i < count && !(once && served); i++) {
		const bool is_error = PMIX_CHECK_KEY(&data[i], PMIX_LOG_STDERR);

		if (!is_error && !PMIX_CHECK_KEY(&data[i], PMIX_LOG_STDOUT))
			continue;
		if (data[i].value.type != PMIX_STRING || !data[i].value.data.string)
			return PMIX_ERR_BAD_PARAM;
		write_u8(body, is_error);
		write_text(body, data[i].value.data.string);
		served = true;
	}
	if (must_write(body).size > MAX_LOGGED)
		return PMIX_ERR_OUT_OF_RESOURCE;
	return served ? PMIX_SUCCESS : PMIX_ERR_NOT_SUPPORTED;
}

/* libpmix holds a lock that `done` takes, so even a refusal comes from the main thread. */
void log_upcall(const pmix_proc_t *client, const pmix_info_t data[], size_t data_count,
		const pmix_info_t directives[], size_t directive_count, pmix_op_cbfunc_t done,
		void *context)
{
	struct writer body = { 0 };
	struct pending *pending =
		NEW(struct pending, done, context, .status = PMIX_ERR_NOT_SUPPORTED);

	write_author(&body, client);
	if (!directives_refused(data, data_count, channel_keys) &&
	    !directives_refused(directives, directive_count, directive_keys))
		pending->status =
			write_entries(&body, data, data_count,
				      directive_is_set(directives, directive_count, PMIX_LOG_ONCE));
	pending->size = must_write(&body).size;
	if (pending->status == PMIX_SUCCESS && !open_calls_admit(pending->size))
		pending->status = PMIX_ERR_OUT_OF_RESOURCE;
	if (pending->status == PMIX_SUCCESS) {
		rpc_call(&this_agent.rpc, OWN_HEAD, TOPIC_CLIENT_LOG, &body,
			 directives_of(directives, directive_count).timeout_ms, on_reply, pending);
	} else {
		writer_free(&body);
		agent_post(&this_agent, answer, pending, 0);
	}
}

static bool has_only(struct info_array info, const char *const keys[])
{
	for (size_t i = 0; i < info.count; i++) {
		const char *const *key = keys;

		while (*key && !PMIX_CHECK_KEY(&info.items[i], *key))
			key++;
		if (!*key)
			return false;
	}
	return true;
}

static void answer_rank(pmix_status_t status, void *caller)
{
	connection_reply_status(caller, status);
	free(caller);
}

/* libpmix keeps those for syslog, and those whose repeats it is asked to suppress. */
bool log_on_request(struct request *request)
{
	static const char *const stream_keys[] = { PMIX_LOG_STDOUT, PMIX_LOG_STDERR, NULL };
	struct message message = request->message;
	struct info_array data, directives;
	pmix_proc_t rank;
	bool is_taken;

	message_read_time(&message);
	data = message_read_info(&message);
	directives = message_read_info(&message);
	is_taken = !message.reader.failed && has_only(data, stream_keys) &&
		   has_only(directives, directive_keys);
	PMIX_LOAD_PROCID(&rank, this_agent.job.nspace, request->caller->client.rank);
	if (is_taken)
		log_upcall(&rank, data.items, data.count, directives.items, directives.count,
			   answer_rank, must_copy(request->caller, sizeof(*request->caller)));
	info_array_release(&data);
	info_array_release(&directives);
	return is_taken;
}
