#include "step/calls.h"

#include "agent/codec/entries.h"
#include "agent/coll/modex.h"
#include "agent/core/losses.h"
#include "agent/core/waits.h"
#include "agent/data/dmodex.h"
#include "agent/data/kvs.h"
#include "random.h"
#include "record.h"
#include "rpc/name_call.h"
#include "step/counts.h"
#include "step/echo.h"
#include "step/oracle.h"
#include "step/script.h"
#include "util/text.h"

/* Gets whose limits end close together share a request, and its limit. */
#define EARLIEST (LIMIT_SHARED_GET_MS * MILLISECOND)
#define REFUSAL PMIX_ERR_BAD_PARAM
#define MOST_VALUE_SIZE 3000
/* In units of DCONN_LOST_AFTER: longer than any rank of a healthy job can lag. */
#define AMPLE_LIMIT (UINT64_C(4) * MOST_OPERATIONS)

/* One node's part in one of the script's fences. */
static struct local_fence {
	struct host *host;
	uint32_t position;
	uint64_t arrived;
	bool is_begun;
} fences[MOST_HOSTS][MOST_OPERATIONS];

struct name {
	char text[32];
};

static void (*on_returned)(struct rank *rank);

void calls_init(void (*returned)(struct rank *rank))
{
	on_returned = returned;
}

static void begin(struct rank *rank, uint64_t needs, sim_time limit)
{
	rank->call = operation_name(script.operations[rank->position].kind);
	rank->needs = needs;
	rank->called_at = now();
	rank->limit = limit;
}

static unsigned limit_ms(const struct rank *rank)
{
	return (unsigned)(rank->limit / MILLISECOND);
}

static void go_on(void *rank)
{
	on_returned(rank);
}

static void finish(struct rank *rank, pmix_status_t status, enum count success)
{
	TRACE("rank %u leaves its %s with %d", rank->number, rank->call, status);
	CHECK(rank->call, "a call of rank %u returns twice", rank->number);
	CHECK(status != PMIX_ERR_TIMEOUT ||
		      (rank->limit && now() + EARLIEST >= rank->called_at + rank->limit),
	      "the %s of rank %u times out early", rank->call, rank->number);
	count(status == PMIX_SUCCESS ? success : COUNT_FAILED_CALLS);
	rank->call = NULL;
	process_post(&rank->host->agent_process, go_on, rank, 0);
}

/* What a silenced node is told does not matter, since the others have left it behind. */
static void check_failure(const struct rank *rank, pmix_status_t status, bool has_cause)
{
	CHECK(has_cause || rank->host->is_silenced, "the %s of rank %u fails with %d, for no cause",
	      rank->call, rank->number, status);
}

/* The value of a rank's commit follows from the rank and the version. */

static uint64_t key_of(uint32_t rank, uint32_t version)
{
	return mix(rank, version);
}

static void commit(struct rank *rank)
{
	const uint64_t key = key_of(rank->number, ++rank->commits);
	const size_t size = 1 + key % MOST_VALUE_SIZE;
	uint8_t value[MOST_VALUE_SIZE];
	struct writer list = { 0 };
	struct bytes lists[SCOPE_COUNT];

	pattern_fill(key, value, size);
	entries_add_entry(&list, (struct entry){ "key", { value, size } });
	lists[SCOPE_LOCAL] = lists[SCOPE_REMOTE] = must_write(&list);
	kvs_commit(&rank->host->agent, rank->number, lists);
	dmodex_on_local_change(&rank->host->agent, rank->number);
	writer_free(&list);
}

/* How many commits the rank has made once it is in that operation. */
static uint32_t version_at(const struct rank *rank, uint32_t position)
{
	uint32_t version = 0;

	for (const struct operation *at = script.operations; at <= script.operations + position;
	     at++)
		version += (at->kind == OPERATION_FENCE || at->kind == OPERATION_GET) &&
			   rank_is_in(rank, at->ranks);
	return version;
}

static void check_data(const struct host *host, const struct rank *of, uint32_t position)
{
	struct snapshot snapshot =
		kvs_read(&host->agent, of->number, kvs_scope_of(&host->agent, of->number));
	const uint64_t key = key_of(of->number, snapshot.version);
	struct reader list = reader_of(must_write(&snapshot.entries));
	struct entry entry;

	CHECK(snapshot.version >= version_at(of, position),
	      "n%u has old data of rank %u after operation %u", host->id, of->number, position);
	CHECK(entries_next(&list, &entry) && entry.value.size == 1 + key % MOST_VALUE_SIZE &&
		      pattern_matches(key, entry.value.data, entry.value.size),
	      "n%u has wrong data of rank %u", host->id, of->number);
	writer_free(&snapshot.entries);
}

/* Fences. */

static void on_fenced(void *context, pmix_status_t status)
{
	const struct local_fence *fence = context;
	const struct operation *operation = &script.operations[fence->position];

	CHECK(status != PMIX_SUCCESS || !operation->refuser,
	      "an error of fence %u does not reach n%u", fence->position, fence->host->id);
	FOR_EACH_RANK(rank) {
		if (status != PMIX_SUCCESS || !rank_is_in(rank, operation->ranks))
			continue;
		CHECK(rank->entered > fence->position,
		      "n%u leaves fence %u, which rank %u has not entered", fence->host->id,
		      fence->position, rank->number);
		if (operation->collects)
			check_data(fence->host, rank, fence->position);
	}
	FOR_EACH_RANK(rank) {
		if (!rank_is_in(rank, fence->arrived) || rank->has_ended)
			continue;
		if (status != (operation->refuser ? REFUSAL : PMIX_SUCCESS))
			check_failure(rank, status,
				      status == LOSS_STATUS && oracle_may_fail(operation->ranks));
		finish(rank, status, COUNT_FENCES);
	}
}

static void begin_if_all_in(struct local_fence *fence)
{
	const struct operation *operation = &script.operations[fence->position];
	struct directives directives = { .collect = operation->collects };
	uint32_t members[MOST_RANKS];
	struct agent *agent;
	size_t member_count = 0;

	if (!fence->arrived || fence->is_begun)
		return;
	agent = &fence->host->agent;
	FOR_EACH_RANK(rank) {
		if (!rank_is_in(rank, operation->ranks))
			continue;
		members[member_count++] = rank->number;
		if (rank->host != fence->host || rank_is_in(rank, fence->arrived))
			continue;
		if (!rank->has_ended)
			return;
		directives.incomplete = true;
	}
	fence->is_begun = true;
	modex_fence(agent, fence_open(agent, "", rank_set_of(members, member_count)), directives,
		    operation->refuser == fence->host ? REFUSAL : PMIX_SUCCESS, on_fenced, fence);
}

void call_fence(struct rank *rank)
{
	struct local_fence *fence = &fences[rank->host->id][rank->position];

	commit(rank);
	begin(rank, script.operations[rank->position].ranks, 0);
	fence->host = rank->host;
	fence->position = rank->position;
	fence->arrived |= RANK_BIT(rank->number);
	begin_if_all_in(fence);
}

void calls_on_rank_gone(struct host *host)
{
	for (uint32_t position = 0; position < script.length; position++)
		begin_if_all_in(&fences[host->id][position]);
}

/* Gets. */

static void on_got(void *context, pmix_status_t status, struct bytes entries)
{
	struct rank *rank = context;
	const struct rank *target = &cluster.ranks[rank->target];

	if (status == PMIX_SUCCESS)
		check_data(rank->host, target, rank->position);
	else if (status == PMIX_ERR_NOT_FOUND)
		check_failure(rank, status, oracle_may_fail(target->host->ranks));
	else if (status != PMIX_ERR_TIMEOUT)
		check_failure(rank, status, status == LOSS_STATUS && oracle_may_fail(rank->needs));
	finish(rank, status,
	       node_is_alive(target->host->agent_process.node) ? COUNT_GETS : COUNT_LATE_GETS);
}

void call_get(struct rank *rank)
{
	const struct rank *target = cluster_random_rank();
	struct agent *agent = &rank->host->agent;

	commit(rank);
	rank->target = target->number;
	begin(rank, RANK_BIT(target->number),
	      random_one_in(3) ? random_magnitude(1, 10) * SECOND : 0);
	TRACE("rank %u gets from rank %u on n%u", rank->number, target->number, target->host->id);
	dmodex_get(agent,
		   (struct dmodex_terms){ agent->job.nspace, target->number,
					  version_at(target, rank->position),
					  .timeout_ms = limit_ms(rank) },
		   on_got, rank);
}

/* Reductions. Only the news of its loss ends the wait for a rank that does not come. */

/* MPI_Init would have failed for want of a rank that never started. */
static bool holds_up(const struct rank *other, const struct rank *rank)
{
	if (rank_is_in(other, rank->host->lost_ranks) ||
	    (other->has_ended && other->phase == RANK_NEW))
		return false;
	return other->entered <= rank->position || other->host->is_isolated;
}

void calls_review_reductions(void)
{
	FOR_EACH_RANK(rank) {
		bool is_held = false;

		if (rank->call != operation_name(OPERATION_REDUCE) || rank->has_ended)
			continue;
		FOR_EACH_RANK(other)
			is_held |= holds_up(other, rank);
		if (!is_held)
			finish(rank, PMIX_SUCCESS,
			       rank->host->lost_ranks ? COUNT_SHRUNK_REDUCTIONS : COUNT_REDUCTIONS);
	}
}

void call_reduce(struct rank *rank)
{
	begin(rank, cluster_all_ranks(), 0);
	calls_review_reductions();
}

/* Names, and numbered messages. Nothing watches the ranks that they need, so they have a limit. */

static struct name name_of(uint32_t rank, uint32_t position)
{
	struct name name;

	text_format(name.text, sizeof(name.text), "%u.%u", rank, position);
	return name;
}

static void call_names(struct rank *rank, enum name_verb verb, uint32_t owner, rpc_reply_fn *done)
{
	const struct name name = name_of(owner, rank->position);
	struct agent *agent = &rank->host->agent;
	struct writer items = { 0 }, body = { 0 };
	struct name_call call = { verb,
				  { 0, agent->job.nspace, rank->number, job_host(&agent->job) },
				  NAME_RANGE_STEP,
				  .life = NAME_WITH_STEP };
	struct name_item item = { .key = name.text };

	if (verb == NAME_PUBLISH) {
		item.value = (struct bytes){ (const uint8_t *)name.text, strlen(name.text) };
	} else {
		call.awaited = 1;
		call.timeout_ms = limit_ms(rank);
	}
	name_item_write(item, &items);
	call.items = must_write(&items);
	name_call_write(&call, &body);
	writer_free(&items);
	waits_call_root(agent, NULL, 0, TOPIC_PUBLISH, &body, limit_after_head(call.timeout_ms),
			done, rank);
}

static void on_looked_up(void *context, enum rpc_status status, struct reader *body)
{
	struct rank *rank = context;
	const struct name name = name_of(rank->target, rank->position);
	struct name_found found;

	if (status == RPC_OK)
		CHECK(name_found_next(body, &found) && found.rank == rank->target &&
			      found.item.value.size == strlen(name.text) &&
			      !memcmp(found.item.value.data, name.text, found.item.value.size),
		      "rank %u finds a wrong value", rank->number);
	else
		check_failure(rank, pmix_status_of(status),
			      status == RPC_TIMED_OUT && oracle_may_fail(cluster_all_ranks()));
	finish(rank, pmix_status_of(status), COUNT_LOOKUPS);
}

/* A request that was repeated would be refused as a duplicate. */
static void on_published(void *context, enum rpc_status status, struct reader *body)
{
	struct rank *rank = context;

	if (status != RPC_OK)
		check_failure(rank, pmix_status_of(status), false);
	call_names(rank, NAME_LOOKUP, rank->target, on_looked_up);
}

void call_lookup(struct rank *rank)
{
	rank->target = cluster_random_rank()->number;
	begin(rank, 0, AMPLE_LIMIT * cluster.lost_after);
	call_names(rank, NAME_PUBLISH, rank->number, on_published);
}

static void on_echoed(void *context, enum rpc_status status, struct reader *body)
{
	struct rank *rank = context;
	const uint64_t receivers = cluster.hosts[rank->target].ranks;

	if (status != RPC_OK)
		check_failure(rank, pmix_status_of(status),
			      cluster_have_ended(receivers) || oracle_may_fail(receivers));
	finish(rank, pmix_status_of(status), COUNT_ECHOES);
}

void call_echo(struct rank *rank)
{
	const struct host *to = cluster_random_host();

	rank->target = to->id;
	begin(rank, 0, AMPLE_LIMIT * cluster.lost_after);
	echo_send(rank->host, to, limit_ms(rank), on_echoed, rank);
}
