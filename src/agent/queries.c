#include "agent/queries.h"

#include <pmix.h>

#include "agent/agent.h"
#include "agent/directives.h"
#include "agent/kin.h"
#include "agent/post.h"
#include "agent/process_sets.h"
#include "agent/process_table.h"
#include "agent/relatives.h"
#include "agent/shift.h"
#include "agent/spawn.h"
#include "agent/tools.h"
#include "agent/whereabouts.h"
#include "util/text.h"

/* One call. libpmix keeps the queries until it is answered. */
struct inquiry {
	const pmix_query_t *query, *end;
	size_t key_index; /* in `query` */
	struct info_list results;
	bool has_result;
	pmix_status_t failure; /* the last */
	pmix_info_cbfunc_t done;
	void *context;
};

/* Adds to the results. With PMIX_OPERATION_IN_PROGRESS it does so later, and calls resume(). */
typedef pmix_status_t answer_fn(struct inquiry *inquiry);

static const char *const qualifier_keys[] = {
	PMIX_NSPACE, PMIX_HOSTNAME, PMIX_PSET_NAME, PMIX_QUERY_REFRESH_CACHE, PMIX_TIMEOUT, NULL,
};

static void resume(struct inquiry *inquiry, pmix_status_t status);

static const char *key_of(const struct inquiry *inquiry)
{
	return inquiry->query->keys ? inquiry->query->keys[inquiry->key_index] : NULL;
}

static const char *qualifier(const struct inquiry *inquiry, const char *key, const char *fallback)
{
	const char *text = directive_text(inquiry->query->qualifiers, inquiry->query->nqual, key);

	return text ? text : fallback;
}

static unsigned timeout_of(const struct inquiry *inquiry)
{
	return directives_of(inquiry->query->qualifiers, inquiry->query->nqual).timeout_ms;
}

static bool asks_for(const struct inquiry *inquiry, const char *key)
{
	return strcmp(key_of(inquiry), key) == 0;
}

/* Takes the list. */
static pmix_status_t describe_steps(struct inquiry *inquiry, struct writer *list)
{
	const char *host = qualifier(inquiry, PMIX_HOSTNAME, job_host(&agent.job));
	const struct reader steps = reader_of(must_write(list));
	pmix_status_t status = PMIX_SUCCESS;

	if (!steps.rest.size)
		status = PMIX_ERR_NOT_FOUND;
	else if (asks_for(inquiry, PMIX_QUERY_NAMESPACES))
		relatives_add_names(inquiry->results, steps);
	else if (asks_for(inquiry, PMIX_QUERY_NAMESPACE_INFO))
		relatives_add_details(inquiry->results, steps);
	else if (asks_for(inquiry, PMIX_QUERY_RESOLVE_PEERS))
		status = whereabouts_add_peers(inquiry->results, steps, host);
	else
		status = whereabouts_add_hosts(inquiry->results, steps);
	writer_free(list);
	return status;
}

static void on_steps(void *context, enum post_status status, struct reader *steps)
{
	struct inquiry *inquiry = context;
	const char *wanted =
		asks_for(inquiry, PMIX_QUERY_NAMESPACES) ? "" : qualifier(inquiry, PMIX_NSPACE, "");
	struct writer list;

	if (status != POST_OK) {
		resume(inquiry, post_status_to_pmix(status));
		return;
	}
	list = relatives_list(*steps, wanted);
	resume(inquiry, describe_steps(inquiry, &list));
}

static pmix_status_t answer_namespaces(struct inquiry *inquiry)
{
	post_ask(ROOT_HEAD, POST_STEPS, NULL, timeout_of(inquiry), on_steps, inquiry);
	return PMIX_OPERATION_IN_PROGRESS;
}

/* One step needs no head. Each rank of an MPI may ask this of each node as it starts. */
static pmix_status_t answer_whereabouts(struct inquiry *inquiry)
{
	const char *nspace = qualifier(inquiry, PMIX_NSPACE, "");
	struct writer list = { 0 };

	if (!*nspace)
		return answer_namespaces(inquiry);
	write_text(&list, nspace);
	return describe_steps(inquiry, &list);
}

static pmix_status_t answer_spawn_support(struct inquiry *inquiry)
{
	struct writer keys = { 0 };

	for (const char *const *key = spawn_directives; *key; key++) {
		write_raw(&keys, *key, strlen(*key));
		write_u8(&keys, key[1] ? ',' : '\0');
	}
	info_add_text(inquiry->results, PMIX_QUERY_SPAWN_SUPPORT,
		      (const char *)must_write(&keys).data);
	writer_free(&keys);
	return PMIX_SUCCESS;
}

/* No rank is held for a debugger, and none of its daemons is placed. */
static pmix_status_t answer_debug_support(struct inquiry *inquiry)
{
	info_add_text(inquiry->results, PMIX_QUERY_DEBUG_SUPPORT, "");
	return PMIX_SUCCESS;
}

static pmix_status_t answer_size(struct inquiry *inquiry)
{
	const char *nspace = qualifier(inquiry, PMIX_NSPACE, agent.job.nspace);
	const struct kin *kin = kin_find(nspace);

	if (!kin && strcmp(nspace, agent.job.nspace) != 0)
		return PMIX_ERR_NOT_FOUND;
	info_add_u32(inquiry->results, PMIX_JOB_SIZE,
		     kin ? kin->card.layout.rank_count : agent.job.layout.rank_count);
	return PMIX_SUCCESS;
}

static void on_rows(void *context, enum post_status status, struct reader *rows)
{
	struct inquiry *inquiry = context;
	const char *nspace = qualifier(inquiry, PMIX_NSPACE, agent.job.nspace);

	resume(inquiry, status == POST_OK ? process_table_add(inquiry->results, key_of(inquiry),
							      nspace, *rows)
					  : post_status_to_pmix(status));
}

static pmix_status_t ask_for_rows(struct inquiry *inquiry, const char *host)
{
	struct writer body = { 0 };

	write_text(&body, host);
	relatives_ask(qualifier(inquiry, PMIX_NSPACE, agent.job.nspace), POST_CENSUS, &body,
		      timeout_of(inquiry), on_rows, inquiry);
	return PMIX_OPERATION_IN_PROGRESS;
}

static pmix_status_t answer_table(struct inquiry *inquiry)
{
	return ask_for_rows(inquiry, "");
}

static pmix_status_t answer_local_table(struct inquiry *inquiry)
{
	return ask_for_rows(inquiry, qualifier(inquiry, PMIX_HOSTNAME, job_host(&agent.job)));
}

static pmix_status_t answer_set_count(struct inquiry *inquiry)
{
	process_sets_add_count(inquiry->results);
	return PMIX_SUCCESS;
}

static pmix_status_t answer_set_names(struct inquiry *inquiry)
{
	process_sets_add_names(inquiry->results);
	return PMIX_SUCCESS;
}

static pmix_status_t answer_set_members(struct inquiry *inquiry)
{
	const char *name = qualifier(inquiry, PMIX_PSET_NAME, NULL);

	return name ? process_sets_add_members(inquiry->results, name) : PMIX_ERR_BAD_PARAM;
}

/* The other nodes' servers listen on their own loopback. */
static pmix_status_t answer_uri(struct inquiry *inquiry)
{
	const char *host = job_host(&agent.job);
	char *uri;

	if (strcmp(qualifier(inquiry, PMIX_HOSTNAME, host), host) != 0)
		return PMIX_ERR_NOT_SUPPORTED;
	uri = tools_server_uri();
	if (!uri)
		return PMIX_ERR_NOT_FOUND;
	info_add_text(inquiry->results, PMIX_SERVER_URI, uri);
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
	{ PMIX_QUERY_LOCAL_PROC_TABLE, answer_local_table },
	{ PMIX_QUERY_NUM_PSETS, answer_set_count },
	{ PMIX_QUERY_PSET_NAMES, answer_set_names },
	{ PMIX_QUERY_PSET_MEMBERSHIP, answer_set_members },
	{ PMIX_SERVER_URI, answer_uri },
	{ PMIX_QUERY_RESOLVE_PEERS, answer_whereabouts },
	{ PMIX_QUERY_RESOLVE_NODE, answer_whereabouts },
	{ PMIX_QUERY_SPAWN_SUPPORT, answer_spawn_support },
	{ PMIX_QUERY_DEBUG_SUPPORT, answer_debug_support },
	{ PMIX_QUERY_SUPPORTED_KEYS, answer_keys },
};

static pmix_status_t answer_keys(struct inquiry *inquiry)
{
	char keys[COUNT_OF(answers) * sizeof(pmix_key_t)] = "";

	for (size_t i = 0; i < COUNT_OF(answers); i++)
		text_append(keys, sizeof(keys), "%s%s", i ? "," : "", answers[i].key);
	info_add_text(inquiry->results, PMIX_QUERY_SUPPORTED_KEYS, keys);
	return PMIX_SUCCESS;
}

static pmix_status_t answer(struct inquiry *inquiry)
{
	for (size_t i = 0; i < COUNT_OF(answers); i++)
		if (asks_for(inquiry, answers[i].key))
			return answers[i].answer(inquiry);
	return PMIX_ERR_NOT_SUPPORTED;
}

static void release_results(void *results)
{
	info_array_free(results);
	free(results);
}

/*
 * Some answers are a success, since with any other status libpmix 4.2's client drops them. PMIx 6
 * reads the results after the callback has returned.
 */
static void reply(pmix_status_t unused, void *context)
{
	struct inquiry *inquiry = context;

	if (inquiry->has_result) {
		pmix_data_array_t *results = must(malloc(sizeof(*results)));

		*results = info_list_finish(inquiry->results);
		inquiry->done(PMIX_SUCCESS, results->array, results->size, inquiry->context,
			      release_results, results);
	} else {
		info_list_discard(inquiry->results);
		inquiry->done(inquiry->failure, NULL, 0, inquiry->context, NULL, NULL);
	}
	free(inquiry);
}

static void record(struct inquiry *inquiry, pmix_status_t status)
{
	if (status == PMIX_SUCCESS)
		inquiry->has_result = true;
	else
		inquiry->failure = status;
	inquiry->key_index++;
}

static void proceed(void *context)
{
	struct inquiry *inquiry = context;

	for (; inquiry->query < inquiry->end; inquiry->query++, inquiry->key_index = 0) {
		while (key_of(inquiry)) {
			pmix_status_t status = answer(inquiry);

			if (status == PMIX_OPERATION_IN_PROGRESS)
				return;
			record(inquiry, status);
		}
	}
	shift_to_pmix(reply, inquiry);
}

static void resume(struct inquiry *inquiry, pmix_status_t status)
{
	record(inquiry, status);
	proceed(inquiry);
}

pmix_status_t queries_upcall(pmix_proc_t *asker, pmix_query_t *queries, size_t query_count,
			     pmix_info_cbfunc_t done, void *context)
{
	struct inquiry *inquiry;

	for (size_t i = 0; i < query_count; i++)
		if (directives_refused(queries[i].qualifiers, queries[i].nqual, qualifier_keys))
			return PMIX_ERR_NOT_SUPPORTED;
	inquiry = must(malloc(sizeof(*inquiry)));
	*inquiry = (struct inquiry){ .query = queries,
				     .end = queries + query_count,
				     .results = info_list_start(),
				     .failure = PMIX_ERR_BAD_PARAM,
				     .done = done,
				     .context = context };
	agent_post(proceed, inquiry, 0);
	return PMIX_SUCCESS;
}
