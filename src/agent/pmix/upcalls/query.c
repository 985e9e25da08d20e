#include "agent/pmix/upcalls/query.h"

#include <pmix.h>

#include "agent/codec/directives.h"
#include "agent/core/other_steps.h"
#include "agent/local/process.h"
#include "agent/pmix/compat/shift.h"
#include "agent/pmix/flow/open_calls.h"
#include "agent/pmix/queries/namespaces.h"
#include "agent/pmix/queries/process_sets.h"
#include "agent/pmix/queries/process_table.h"
#include "agent/pmix/queries/resolve.h"
#include "agent/pmix/upcalls/spawn.h"
#include "agent/pmix/upcalls/tool.h"
#include "util/clock.h"

/* One call. libpmix keeps the queries until it is answered. */
struct call {
	uint64_t began_ms;
	const pmix_query_t *query, *end;
	size_t key_index; /* in `query` */
	struct info_list results;
	bool has_result;
	pmix_status_t failure; /* the last */
	pmix_info_cbfunc_t done;
	void *context;
};

/* Adds to the results. With PMIX_OPERATION_IN_PROGRESS it does so later, and calls resume(). */
typedef pmix_status_t answer_fn(struct call *call);

static const char *const qualifier_keys[] = {
	PMIX_NSPACE, PMIX_HOSTNAME, PMIX_PSET_NAME, PMIX_QUERY_REFRESH_CACHE, PMIX_TIMEOUT, NULL,
};

static void resume(struct call *call, pmix_status_t status);

static const char *key_of(const struct call *call)
{
	return call->query->keys ? call->query->keys[call->key_index] : NULL;
}

static const char *qualifier(const struct call *call, const char *key, const char *fallback)
{
	const char *text = directive_text(call->query->qualifiers, call->query->nqual, key);

	return text ? text : fallback;
}

/* What is left of the query's limit, which is for all of its keys. */
static unsigned timeout_of(const struct call *call)
{
	const unsigned limit_ms =
		directives_of(call->query->qualifiers, call->query->nqual).timeout_ms;

	return limit_ms ? clock_ms_until(call->began_ms + limit_ms) : 0;
}

static bool asks_for(const struct call *call, const char *key)
{
	return strcmp(key_of(call), key) == 0;
}

/* Takes the list. */
static pmix_status_t describe_steps(struct call *call, struct writer *list)
{
	const char *host = qualifier(call, PMIX_HOSTNAME, job_host(&this_agent.job));
	const struct reader steps = reader_of(must_write(list));
	pmix_status_t status = PMIX_SUCCESS;

	if (!steps.rest.size)
		status = PMIX_ERR_NOT_FOUND;
	else if (asks_for(call, PMIX_QUERY_NAMESPACES))
		namespaces_add_names(call->results, steps);
	else if (asks_for(call, PMIX_QUERY_NAMESPACE_INFO))
		namespaces_add_details(call->results, steps);
	else if (asks_for(call, PMIX_QUERY_RESOLVE_PEERS))
		status = resolve_add_peers(call->results, steps, host);
	else
		status = resolve_add_hosts(call->results, steps);
	writer_free(list);
	return status;
}

static void on_steps(void *context, enum rpc_status status, struct reader *steps)
{
	struct call *call = context;
	const char *wanted =
		asks_for(call, PMIX_QUERY_NAMESPACES) ? "" : qualifier(call, PMIX_NSPACE, "");
	struct writer list;

	if (status != RPC_OK) {
		resume(call, pmix_status_of(status));
		return;
	}
	list = namespaces_list(*steps, wanted);
	resume(call, describe_steps(call, &list));
}

static pmix_status_t answer_namespaces(struct call *call)
{
	rpc_call(&this_agent.rpc, ROOT_HEAD, TOPIC_NAMESPACES, NULL, timeout_of(call), on_steps,
		 call);
	return PMIX_OPERATION_IN_PROGRESS;
}

/* One step needs no head. Each rank of an MPI may ask this of each node as it starts. */
static pmix_status_t answer_resolve(struct call *call)
{
	const char *nspace = qualifier(call, PMIX_NSPACE, "");
	struct writer list = { 0 };

	if (!*nspace)
		return answer_namespaces(call);
	write_text(&list, nspace);
	return describe_steps(call, &list);
}

static pmix_status_t answer_spawn_support(struct call *call)
{
	struct writer keys = { 0 };

	for (const char *const *key = spawn_directives; *key; key++)
		join_item(&keys, *key);
	info_add_joined(call->results, PMIX_QUERY_SPAWN_SUPPORT, &keys);
	return PMIX_SUCCESS;
}

/* No rank is held for a debugger, and none of its daemons is placed. */
static pmix_status_t answer_debug_support(struct call *call)
{
	info_add_text(call->results, PMIX_QUERY_DEBUG_SUPPORT, "");
	return PMIX_SUCCESS;
}

static pmix_status_t answer_size(struct call *call)
{
	const char *nspace = qualifier(call, PMIX_NSPACE, this_agent.job.nspace);
	const struct layout *layout = other_steps_layout(&this_agent, nspace, &(uint32_t){ 0 });

	if (!layout)
		return PMIX_ERR_NOT_FOUND;
	info_add_u32(call->results, PMIX_JOB_SIZE, layout->rank_count);
	return PMIX_SUCCESS;
}

static void on_rows(void *context, enum rpc_status status, struct reader *rows)
{
	struct call *call = context;
	const char *nspace = qualifier(call, PMIX_NSPACE, this_agent.job.nspace);

	resume(call, status == RPC_OK
			     ? process_table_add(call->results, key_of(call), nspace, *rows)
			     : pmix_status_of(status));
}

static pmix_status_t answer_table(struct call *call)
{
	const char *host = qualifier(call, PMIX_HOSTNAME, job_host(&this_agent.job));
	struct writer body = { 0 };

	write_text(&body, asks_for(call, PMIX_QUERY_LOCAL_PROC_TABLE) ? host : "");
	namespaces_ask(qualifier(call, PMIX_NSPACE, this_agent.job.nspace), TOPIC_PROCTABLE, &body,
		       timeout_of(call), on_rows, call);
	return PMIX_OPERATION_IN_PROGRESS;
}

static pmix_status_t answer_set_count(struct call *call)
{
	process_sets_add_count(call->results);
	return PMIX_SUCCESS;
}

static pmix_status_t answer_set_names(struct call *call)
{
	process_sets_add_names(call->results);
	return PMIX_SUCCESS;
}

static pmix_status_t answer_set_members(struct call *call)
{
	const char *name = qualifier(call, PMIX_PSET_NAME, NULL);

	return name ? process_sets_add_members(call->results, name) : PMIX_ERR_BAD_PARAM;
}

/* The other nodes' servers listen on their own loopback. */
static pmix_status_t answer_uri(struct call *call)
{
	const char *host = job_host(&this_agent.job);
	char *uri;

	if (strcmp(qualifier(call, PMIX_HOSTNAME, host), host) != 0)
		return PMIX_ERR_NOT_SUPPORTED;
	uri = tool_server_uri();
	if (!uri)
		return PMIX_ERR_NOT_FOUND;
	info_add_text(call->results, PMIX_SERVER_URI, uri);
	free(uri);
	return PMIX_SUCCESS;
}

static answer_fn answer_keys;

static const struct {
	const char *key;
	answer_fn *answer;
} answers[] = {
	{ PMIX_QUERY_NAMESPACES, answer_namespaces },
	{ PMIX_QUERY_NAMESPACE_INFO, answer_namespaces },
	{ PMIX_JOB_SIZE, answer_size },
	{ PMIX_QUERY_PROC_TABLE, answer_table },
	{ PMIX_QUERY_LOCAL_PROC_TABLE, answer_table },
	{ PMIX_QUERY_NUM_PSETS, answer_set_count },
	{ PMIX_QUERY_PSET_NAMES, answer_set_names },
	{ PMIX_QUERY_PSET_MEMBERSHIP, answer_set_members },
	{ PMIX_SERVER_URI, answer_uri },
	{ PMIX_QUERY_RESOLVE_PEERS, answer_resolve },
	{ PMIX_QUERY_RESOLVE_NODE, answer_resolve },
	{ PMIX_QUERY_SPAWN_SUPPORT, answer_spawn_support },
	{ PMIX_QUERY_DEBUG_SUPPORT, answer_debug_support },
	{ PMIX_QUERY_SUPPORTED_KEYS, answer_keys },
};

static pmix_status_t answer_keys(struct call *call)
{
	struct writer keys = { 0 };

	for (size_t i = 0; i < COUNT_OF(answers); i++)
		join_item(&keys, answers[i].key);
	info_add_joined(call->results, PMIX_QUERY_SUPPORTED_KEYS, &keys);
	return PMIX_SUCCESS;
}

static answer_fn *answer_for(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(answers); i++)
		if (strcmp(key, answers[i].key) == 0)
			return answers[i].answer;
	return NULL;
}

bool query_knows(const char *key)
{
	return answer_for(key) != NULL;
}

static pmix_status_t answer(struct call *call)
{
	answer_fn *const known = answer_for(key_of(call));

	return known ? known(call) : PMIX_ERR_NOT_SUPPORTED;
}

static void release_results(void *results)
{
	info_array_free(results);
	free(results);
}

/*
 * A query that is answered in part counts as a success, or libpmix 4.2's client drops all. PMIx 6
 * reads the results after the callback has returned.
 */
static void reply(pmix_status_t unused, void *context)
{
	struct call *call = context;

	open_calls_release(0);
	if (call->has_result) {
		pmix_data_array_t *results = must(malloc(sizeof(*results)));

		*results = info_list_finish(call->results);
		call->done(PMIX_SUCCESS, results->array, results->size, call->context,
			   release_results, results);
	} else {
		info_list_discard(call->results);
		call->done(call->failure, NULL, 0, call->context, NULL, NULL);
	}
	free(call);
}

static void record(struct call *call, pmix_status_t status)
{
	if (status == PMIX_SUCCESS)
		call->has_result = true;
	else
		call->failure = status;
	call->key_index++;
}

static void proceed(void *context)
{
	struct call *call = context;

	for (; call->query < call->end; call->query++, call->key_index = 0) {
		while (key_of(call)) {
			pmix_status_t status = answer(call);

			if (status == PMIX_OPERATION_IN_PROGRESS)
				return;
			record(call, status);
		}
	}
	shift_to_pmix(reply, call);
}

static void resume(struct call *call, pmix_status_t status)
{
	record(call, status);
	proceed(call);
}

pmix_status_t query_upcall(pmix_proc_t *asker, pmix_query_t *queries, size_t query_count,
			   pmix_info_cbfunc_t done, void *context)
{
	struct call *call;

	for (size_t i = 0; i < query_count; i++)
		if (directives_refused(queries[i].qualifiers, queries[i].nqual, qualifier_keys))
			return PMIX_ERR_NOT_SUPPORTED;
	if (!open_calls_admit(0))
		return PMIX_ERR_OUT_OF_RESOURCE;
	call = NEW(struct call, .began_ms = clock_ms(), .query = queries,
		   .end = queries + query_count, .results = info_list_start(),
		   .failure = PMIX_ERR_BAD_PARAM, .done = done, .context = context);
	agent_post(&this_agent, proceed, call, 0);
	return PMIX_SUCCESS;
}
