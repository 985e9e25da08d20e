#include "agent/pmix/requests/get_value.h"

#include <pmix.h>

#include "agent/codec/directives.h"
#include "agent/codec/entries.h"
#include "agent/core/other_steps.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/data/dmodex.h"
#include "agent/data/kvs.h"
#include "agent/local/process.h"
#include "agent/pmix/requests/reply.h"
#include "util/clock.h"
#include "util/text.h"

#define RESERVED_PREFIX "pmix"

struct get {
	struct caller caller;
	uint32_t rank;
	char *key;
	char *nspace; /* of another step, or NULL */
	enum scope scope;
	bool is_refresh;
	uint64_t deadline_ms;  /* 0 for none */
	struct snapshot known; /* as of the last look at the store */
};

static void look(struct get *get)
{
	writer_free(&get->known.entries);
	get->known = kvs_read(&this_agent, get->rank, get->scope);
}

static void end(struct get *get)
{
	writer_free(&get->known.entries);
	free(get->key);
	free(get->nspace);
	free(get);
}

static void fail(struct get *get, pmix_status_t status)
{
	connection_reply_status(&get->caller, status);
	end(get);
}

/* These releases do not look in the shared store again when a reply has come. */
static bool looks_only_in_reply(const struct greeting *client)
{
	return client->release >= RELEASE(4, 0, 0) && client->release < RELEASE(4, 1, 3);
}

/*
 * A client keeps what a reply brings, and would go on reading that after it has been replaced. So
 * one of the shared store gets only what it cannot find there: the values that have qualifiers.
 */
static void leave_out_shared(const struct greeting *client, struct snapshot *snapshot)
{
	struct reader all = reader_of(must_write(&snapshot->entries));
	struct writer rest = { 0 };
	struct entry entry;

	if (client->store == STORE_DS21 && !snapshot->is_shared &&
	    client->release < RELEASE(4, 0, 0))
		report_warning(&this_agent,
			       "a rank has put more data than the shared store on %s can hold, and "
			       "PMIx 3 reads no other. Set PMIX_MCA_gds=hash.",
			       job_host(&this_agent.job));
	if (client->store != STORE_DS21 || !snapshot->is_shared || looks_only_in_reply(client))
		return;
	while (entries_next(&all, &entry))
		if (strcmp(entry.key, PMIX_QUALIFIED_VALUE) == 0)
			entries_add_entry(&rest, entry);
	writer_free(&snapshot->entries);
	snapshot->entries = rest;
}

static bool has_key(struct get *get)
{
	return entries_have(must_write(&get->known.entries), get->key);
}

/* Only the client can tell, if it has named no key, or if the key's value has qualifiers. */
static bool may_have_key(struct get *get)
{
	return *get->key ? has_key(get) ||
				   entries_have_qualified(must_write(&get->known.entries), get->key)
			 : get->known.version != 0;
}

/*
 * With what there is, even if that lacks the key: the client's other gets of this rank may be
 * waiting for the same reply. A tool has not been told of the job, and learns of the rank here.
 */
static void conclude(struct get *get)
{
	if (!get->known.version) {
		fail(get, PMIX_ERR_NOT_FOUND);
		return;
	}
	if (!get->is_refresh)
		leave_out_shared(&get->caller.client, &get->known);
	if (get->caller.client.is_tool)
		reply_add_attributes(&get->known.entries, get->rank);
	reply_with_entries(&get->caller, get->rank, &get->known.entries);
	end(get);
}

static bool is_for_other_nodes(const struct get *get)
{
	struct snapshot remote = kvs_read(&this_agent, get->rank, SCOPE_REMOTE);
	const bool is_there = entries_have(must_write(&remote.entries), get->key);

	writer_free(&remote.entries);
	return is_there;
}

static dmodex_done_fn on_fetched;

static void fetch(struct get *get, uint32_t least_version)
{
	const uint64_t now_ms = clock_ms();
	struct dmodex_terms terms = { this_agent.job.nspace, get->rank, least_version,
				      .is_fresh = get->is_refresh };

	if (get->deadline_ms)
		terms.timeout_ms =
			get->deadline_ms > now_ms ? (unsigned)(get->deadline_ms - now_ms) : 1;
	dmodex_get(&this_agent, terms, on_fetched, get);
}

/* A local rank may yet commit the key. */
static void conclude_or_await(struct get *get)
{
	if (may_have_key(get) || is_for_other_nodes(get)) {
		conclude(get);
		return;
	}
	if (!get->deadline_ms && ranks_state(&this_agent, get->rank).phase != RANK_NEW)
		get->deadline_ms = clock_ms() + LIMIT_LATE_KEY_MS;
	fetch(get, get->known.version + 1);
}

/* If the rank's node has finished, the copy that is here is the best that is left. */
static void on_fetched(void *context, pmix_status_t status, struct bytes unused)
{
	struct get *get = context;

	look(get);
	if (status == PMIX_SUCCESS && kvs_scope_of(&this_agent, get->rank) == SCOPE_LOCAL)
		conclude_or_await(get);
	else if (status == PMIX_SUCCESS || status == PMIX_ERR_NOT_FOUND)
		conclude(get);
	else
		fail(get, status);
}

static struct get *get_of(const struct caller *caller, uint32_t rank, const char *key,
			  struct info_array info)
{
	const pmix_value_t *scope =
		directive_value(info.items, info.count, PMIX_DATA_SCOPE, PMIX_SCOPE);
	const unsigned timeout_ms =
		directives_of_exchange(info.items, info.count, this_agent.settings.timeout)
			.timeout_ms;
	struct get *get =
		NEW(struct get, .caller = *caller, .rank = rank, .key = must(strdup(key)),
		    .scope = scope && scope->data.scope == PMIX_REMOTE
				     ? SCOPE_REMOTE
				     : kvs_scope_of(&this_agent, rank),
		    .is_refresh = directive_is_set(info.items, info.count, PMIX_GET_REFRESH_CACHE),
		    .deadline_ms = timeout_ms ? clock_ms() + timeout_ms : 0);

	look(get);
	return get;
}

/* Before PMIx 3.2 a client names no key. One of the shared store has seen this copy already. */
static bool is_settled(struct get *get)
{
	return !get->is_refresh &&
	       (*get->key ? has_key(get)
			  : get->known.version && get->caller.client.store != STORE_DS21);
}

bool get_value_of_rank(const struct caller *caller, uint32_t rank, const char *key,
		       struct info_array directives)
{
	const bool is_immediate =
		directive_is_set(directives.items, directives.count, PMIX_IMMEDIATE);
	const bool is_remote = kvs_scope_of(&this_agent, rank) == SCOPE_REMOTE;
	struct get *get = get_of(caller, rank, key, directives);

	if (text_begins_with(key, RESERVED_PREFIX) && !has_key(get)) {
		end(get);
		return false;
	}
	if (is_settled(get) || (is_immediate && !(get->is_refresh && is_remote)))
		conclude(get);
	else if (directives_refused_for_get(directives.items, directives.count))
		fail(get, PMIX_ERR_NOT_SUPPORTED);
	else if (is_remote)
		fetch(get, !is_immediate);
	else
		conclude_or_await(get);
	return true;
}

static void on_fetched_from_other(void *context, pmix_status_t status, struct bytes entries)
{
	struct get *get = context;

	if (status != PMIX_SUCCESS || !entries.size) {
		fail(get, status == PMIX_SUCCESS ? PMIX_ERR_NOT_FOUND : status);
		return;
	}
	reply_with_blocks(&get->caller, get->nspace, &(struct reply_block){ get->rank, entries },
			  1);
	end(get);
}

bool get_value_of_other_step(const struct caller *caller, const char *nspace, uint32_t rank,
			     const char *key, struct info_array directives)
{
	const struct other_step *other = other_steps_find(&this_agent, nspace);
	const unsigned timeout_ms = directives_of(directives.items, directives.count).timeout_ms;

	if (!timeout_ms || !other || rank >= other->info.layout.rank_count || !*key ||
	    text_begins_with(key, RESERVED_PREFIX) ||
	    directive_is_set(directives.items, directives.count, PMIX_IMMEDIATE) ||
	    directives_refused_for_get(directives.items, directives.count))
		return false;
	dmodex_get(
		&this_agent, (struct dmodex_terms){ nspace, rank, 1, .timeout_ms = timeout_ms },
		on_fetched_from_other,
		NEW(struct get, .caller = *caller, .rank = rank, .nspace = must(strdup(nspace))));
	return true;
}

/* The client then looks through as many ranks as it knows the job to have, in this reply alone. */
bool get_value_of_any(const struct caller *caller, const char *key)
{
	const uint32_t rank = kvs_find_key(&this_agent, key);
	struct writer job = { 0 };
	struct snapshot known;

	if (rank == PMIX_RANK_UNDEF)
		return false;
	known = kvs_read(&this_agent, rank, kvs_scope_of(&this_agent, rank));
	entries_add(
		&job, PMIX_JOB_SIZE,
		&(pmix_value_t){ PMIX_UINT32, .data.uint32 = this_agent.job.layout.rank_count });
	reply_with_blocks(caller, this_agent.job.nspace,
			  (struct reply_block[]){ { PMIX_RANK_WILDCARD, must_write(&job) },
						  { rank, must_write(&known.entries) } },
			  2);
	writer_free(&known.entries);
	writer_free(&job);
	return true;
}

/* The reply is a status, which the client ignores, and entries. If they lack its key, it asks. */
static void end_refresh(void *context, pmix_status_t status, struct bytes entries)
{
	struct get *get = context;
	struct writer body = { 0 };

	message_write_status(&body, get->caller.client.encoding, status);
	entries_pack(&body, get->caller.client.encoding, entries);
	connection_reply(&get->caller, &body);
	end(get);
}

static void on_refreshed(void *context, pmix_status_t status, struct bytes unused)
{
	struct get *get = context;

	get->scope = kvs_scope_of(&this_agent, get->rank);
	if (get->rank != get->caller.client.rank) /* whose own values may be later */
		look(get);
	end_refresh(get, status, must_write(&get->known.entries));
}

/* The request has no directives, and so no time limit. It therefore waits for no commit. */
void get_value_refresh(const struct caller *caller, const char *nspace, uint32_t rank)
{
	dmodex_get(&this_agent, (struct dmodex_terms){ nspace, rank, .is_fresh = true },
		   strcmp(nspace, this_agent.job.nspace) == 0 ? on_refreshed : end_refresh,
		   NEW(struct get, .caller = *caller, .rank = rank));
}
