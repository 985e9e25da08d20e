#include "agent/pmi/pmi.h"

#include "agent/control/control.h"
#include "agent/local/process.h"
#include "agent/local/programs.h"
#include "agent/pmi/handlers.h"
#include "util/log.h"
#include "util/text.h"

struct command {
	enum pmi_version version;
	const char *name;
	pmi_handler *handle;
	const char *answer_name; /* NULL for NAME_result in PMI-1, and NAME-response in PMI-2 */
	const char *required[2];
};

/* A client of either version begins with PMI-1's init. */
static const struct command commands[] = {
	{ PMI_1, "init", pmi_on_init, "response_to_init", { "pmi_version" } },
	{ PMI_1, "finalize", pmi_on_finalize, "finalize_ack", { NULL } },
	{ PMI_1, "abort", pmi_on_abort, NULL, { NULL } },
	{ PMI_1, "get_maxes", pmi_on_get_maxes, "maxes", { NULL } },
	{ PMI_1, "get_appnum", pmi_on_get_appnum, "appnum", { NULL } },
	{ PMI_1, "get_universe_size", pmi_on_get_universe_size, "universe_size", { NULL } },
	{ PMI_1, "get_my_kvsname", pmi_on_get_job_name, "my_kvsname", { NULL } },
	{ PMI_1, "put", pmi_on_put, NULL, { "key", "value" } },
	{ PMI_1, "get", pmi_on_get, NULL, { "key" } },
	{ PMI_1, "barrier_in", pmi_on_barrier, "barrier_out", { NULL } },
	{ PMI_1, "publish_name", pmi_on_publish, "publish_result", { "service", "port" } },
	{ PMI_1, "lookup_name", pmi_on_lookup, "lookup_result", { "service" } },
	{ PMI_1, "unpublish_name", pmi_on_unpublish, "unpublish_result", { "service" } },
	{ PMI_1, "spawn", pmi_on_spawn, NULL, { NULL } },

	{ PMI_2, "fullinit", pmi_on_full_init, NULL, { NULL } },
	{ PMI_2, "finalize", pmi_on_finalize, NULL, { NULL } },
	{ PMI_2, "abort", pmi_on_abort, NULL, { NULL } },
	{ PMI_2, "job-getid", pmi_on_get_job_name, NULL, { NULL } },
	{ PMI_2, "info-getjobattr", pmi_on_get_job_attribute, NULL, { "key" } },
	{ PMI_2, "kvs-put", pmi_on_put, NULL, { "key", "value" } },
	{ PMI_2, "kvs-get", pmi_on_get, NULL, { "key" } },
	{ PMI_2, "kvs-fence", pmi_on_barrier, NULL, { NULL } },
	{ PMI_2, "ring", pmi_on_ring, NULL, { "ring-left", "ring-right" } },
	{ PMI_2, "info-putnodeattr", pmi_on_put_node_attribute, NULL, { "key", "value" } },
	{ PMI_2, "info-getnodeattr", pmi_on_get_node_attribute, NULL, { "key" } },
	{ PMI_2, "name-publish", pmi_on_publish, NULL, { "name", "port" } },
	{ PMI_2, "name-lookup", pmi_on_lookup, NULL, { "name" } },
	{ PMI_2, "name-unpublish", pmi_on_unpublish, NULL, { "name" } },
	{ PMI_2, "spawn", pmi_on_spawn, NULL, { NULL } },
};

static const struct command *find_command(const struct pmi_message *request)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (commands[i].version == request->version &&
		    strcmp(commands[i].name, pmi_command(request)) == 0)
			return &commands[i];
	return NULL;
}

static bool is_complete(const struct command *command, const struct pmi_message *request,
			struct dconn_error *error)
{
	for (size_t i = 0; i < COUNT_OF(command->required) && command->required[i]; i++)
		if (!pmi_value(request, command->required[i]))
			return error_set(error, "%s lacks %s=", command->name,
					 command->required[i]);
	return true;
}

/* The other requests are answered at once. */
static void note_call(struct pmi_call *call, pmi_handler *handle)
{
	static const struct {
		pmi_handler *handle;
		struct call_type type;
	} lasting[] = {
		{ pmi_on_init, { "PMI_Init", CALL_OTHER } },
		{ pmi_on_finalize, { "PMI_Finalize", CALL_OTHER } },
		{ pmi_on_barrier, { "PMI_Barrier", CALL_COLLECTIVE } },
		{ pmi_on_ring, { "PMIX_Ring", CALL_COLLECTIVE } },
		{ pmi_on_get_node_attribute, { "PMI2_Info_GetNodeAttr", CALL_OTHER } },
		{ pmi_on_publish, { "PMI_Publish_name", CALL_OTHER } },
		{ pmi_on_lookup, { "PMI_Lookup_name", CALL_OTHER } },
		{ pmi_on_unpublish, { "PMI_Unpublish_name", CALL_OTHER } },
		{ pmi_on_spawn, { "PMI_Spawn_multiple", CALL_OTHER } },
	};
	const struct pmi_session *session = call->session;

	for (size_t i = 0; i < COUNT_OF(lasting); i++) {
		if (lasting[i].handle != handle)
			continue;
		call->is_noted = true;
		calls_begin(pmi_call_id(call), &lasting[i].type,
			    session->program ? session->program : (uint32_t)session->sender);
	}
}

static void dispatch(struct pmi_call *call)
{
	const struct command *command = find_command(&call->request);
	struct dconn_error error;

	if (!command) {
		pmi_refuse(call, "%s is not supported", pmi_command(&call->request));
		return;
	}
	log_debug("rank %u asks for %s of PMI", call->session->rank, command->name);
	call->answer_name = command->answer_name;
	note_call(call, command->handle);
	if (!is_complete(command, &call->request, &error))
		pmi_reject(call, error.text);
	else if (call->session->active || command->handle == pmi_on_init ||
		 command->handle == pmi_on_abort)
		command->handle(call);
	else
		pmi_refuse(call, "%s needs an init before it", command->name);
}

void pmi_on_rank_gone(void)
{
	pmi_review_barriers();
	pmi_review_attribute_waits();
}

static void on_closed(const struct pmi_session *session)
{
	calls_end_all(session->rank, (uintptr_t)session);
	if (session->active) {
		control_on_connection_lost(&this_agent, session->rank);
		pmi_on_rank_gone();
	}
}

void pmi_serve(uint32_t rank, int fd)
{
	pmi_session_open(NEW(struct pmi_session, rank, .on_call = dispatch, .on_closed = on_closed),
			 fd);
}

/* MPICH names its shared memory after the job, so programs that run at once need a name each. */
void pmi_serve_program(uint32_t pid, int fd)
{
	static uint32_t count;
	const bool is_apart = program_is_apart(pid);
	char *name = must(is_apart ? text_create("%s-%u", this_agent.job.nspace, ++count)
				   : strdup(this_agent.job.nspace));

	pmi_session_open(NEW(struct pmi_session, 0, dispatch, on_closed, name, is_apart,
			     .program = is_apart ? pid : 0),
			 fd);
}
