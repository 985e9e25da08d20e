#include "agent/data/dmodex.h"

#include "agent/core/losses.h"
#include "agent/core/other_steps.h"
#include "agent/core/ranks.h"
#include "agent/core/waits.h"
#include "agent/data/kvs.h"
#include "util/clock.h"

/* One call of dmodex_get(). */
struct waiter {
	STAILQ_ENTRY(waiter) in_fetch;
	dmodex_done_fn *done;
	void *context;
};

/* One request to a rank's node, which all that want the same share. */
struct fetch {
	TAILQ_ENTRY(fetch) by_age;
	struct agent *agent;
	struct other_step *other; /* held; NULL for a rank of this step */
	struct rank_run rank;
	struct need need;
	struct wait wait;
	uint32_t least_version;
	uint64_t fences_before, deadline_ms;
	uint32_t call;   /* 0 until the request is sent */
	bool is_of_head; /* the rank's node has finished, so its head is asked */
	STAILQ_HEAD(, waiter) waiters;
};

/* A request for a local rank. It is held until that has the version, or has finished. */
struct request {
	LIST_ENTRY(request) held;
	struct rpc_sender from;
	uint32_t rank, least_version;
};

LIST_HEAD(requests, request);

struct dmodex {
	pthread_mutex_t lock;
	TAILQ_HEAD(, fetch) fetches;
	struct requests held;
	_Atomic uint64_t fence_count;
	bool *is_gone; /* by node */
};

static void ask(struct agent *agent, struct fetch *fetch);

void dmodex_init(struct agent *agent)
{
	agent->dmodex = NEW(struct dmodex, .lock = PTHREAD_MUTEX_INITIALIZER,
			    .is_gone = must(calloc(agent->job.layout.node_count, sizeof(bool))));
	TAILQ_INIT(&agent->dmodex->fetches);
}

static bool has_version(struct agent *agent, const struct request *request)
{
	return kvs_committed_version(agent, request->rank) >= request->least_version;
}

static bool is_lost(const struct agent *agent, uint32_t rank)
{
	return losses_touch(agent, &(struct rank_set){ &(struct rank_run){ rank, rank + 1 }, 1 });
}

/* A rank that has ended in any other way is the error manager's to judge. */
static bool can_answer(struct agent *agent, const struct request *request)
{
	const struct rank_state state = ranks_state(agent, request->rank);

	return has_version(agent, request) || (state.has_ended && state.phase == RANK_FINALIZED) ||
	       is_lost(agent, request->rank);
}

static void answer(struct agent *agent, const struct request *request)
{
	const enum rpc_status failure = is_lost(agent, request->rank) ? RPC_LOST : RPC_NOT_FOUND;
	const enum rpc_status status = has_version(agent, request) ? RPC_OK : failure;
	struct writer record = { 0 };

	if (!rpc_address_equals(request->from.address, DIRECT_AGENT(agent->job.auth.node)))
		kvs_export(agent, request->rank, &record);
	rpc_reply(&agent->rpc, request->from, status, &record);
}

void dmodex_serve(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	struct request request = { .from = from,
				   .rank = read_below(body, agent->job.layout.rank_count) };
	bool is_held;

	request.least_version = read_u32(body);
	if (!reader_done(body) || kvs_scope_of(agent, request.rank) != SCOPE_LOCAL) {
		rpc_reply(&agent->rpc, from, RPC_MALFORMED, NULL);
		return;
	}
	pthread_mutex_lock(&agent->dmodex->lock);
	is_held = !can_answer(agent, &request);
	if (is_held) {
		struct request *copy = must_copy(&request, sizeof(request));

		LIST_INSERT_HEAD(&agent->dmodex->held, copy, held);
	}
	pthread_mutex_unlock(&agent->dmodex->lock);
	if (!is_held)
		answer(agent, &request);
}

/* Drops the request of `cancelled`. With NULL, answers what it can for `rank`, or RPC_ALL. */
static void release(struct agent *agent, const struct rpc_sender *cancelled, uint32_t rank)
{
	struct requests taken = LIST_HEAD_INITIALIZER(taken);
	struct request *request, *next;

	pthread_mutex_lock(&agent->dmodex->lock);
	for (request = LIST_FIRST(&agent->dmodex->held); request; request = next) {
		next = LIST_NEXT(request, held);
		if (cancelled ? rpc_sender_equals(request->from, *cancelled)
			      : (request->rank == rank || rank == RPC_ALL) &&
					can_answer(agent, request)) {
			LIST_REMOVE(request, held);
			LIST_INSERT_HEAD(&taken, request, held);
		}
	}
	pthread_mutex_unlock(&agent->dmodex->lock);
	for (request = LIST_FIRST(&taken); request; request = next) {
		next = LIST_NEXT(request, held);
		if (!cancelled)
			answer(agent, request);
		free(request);
	}
}

void dmodex_cancel(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	release(agent, &from, 0);
}

void dmodex_on_local_change(struct agent *agent, uint32_t rank)
{
	release(agent, NULL, rank);
}

void dmodex_on_fence(struct agent *agent)
{
	agent->dmodex->fence_count++;
}

/* The data of a step that has ended is gone with it. */
static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct fetch *fetch = context;
	struct agent *agent = fetch->agent;
	const struct bytes entries =
		fetch->other ? kvs_entries_of(body->rest) : (struct bytes){ 0 };
	struct waiter *waiter;

	if (status == RPC_UNREACHABLE && !fetch->is_of_head) {
		pthread_mutex_lock(&agent->dmodex->lock);
		fetch->is_of_head = true;
		fetch->call = 0;
		pthread_mutex_unlock(&agent->dmodex->lock);
		ask(agent, fetch);
		return;
	}
	if (!fetch->other)
		kvs_import(agent, body->rest, false);
	pthread_mutex_lock(&agent->dmodex->lock);
	TAILQ_REMOVE(&agent->dmodex->fetches, fetch, by_age);
	pthread_mutex_unlock(&agent->dmodex->lock);
	wait_end(agent, &fetch->wait);
	while ((waiter = STAILQ_FIRST(&fetch->waiters))) {
		STAILQ_REMOVE_HEAD(&fetch->waiters, in_fetch);
		waiter->done(waiter->context,
			     pmix_status_of(status == RPC_UNREACHABLE && fetch->other
						    ? RPC_NOT_FOUND
						    : status),
			     entries);
		free(waiter);
	}
	other_step_release(fetch->other);
	free(fetch);
}

/* Locked. NULL once it has ended. */
static struct fetch *find(const struct agent *agent, uint32_t wait_id)
{
	struct fetch *fetch;

	TAILQ_FOREACH(fetch, &agent->dmodex->fetches, by_age)
		if (fetch->wait.name.id == wait_id)
			break;
	return fetch;
}

void dmodex_on_fail_wait(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const struct fetch *fetch;
	uint32_t call;

	pthread_mutex_lock(&agent->dmodex->lock);
	fetch = find(agent, read_u32(body));
	call = fetch && !fetch->is_of_head ? fetch->call : 0;
	pthread_mutex_unlock(&agent->dmodex->lock);
	rpc_cancel(&agent->rpc, call, RPC_UNREACHABLE);
}

void dmodex_on_node_gone(struct agent *agent, dconn_node node)
{
	pthread_mutex_lock(&agent->dmodex->lock);
	agent->dmodex->is_gone[node] = true;
	pthread_mutex_unlock(&agent->dmodex->lock);
	rpc_cancel_all(&agent->rpc, DIRECT_AGENT(node), RPC_UNREACHABLE);
}

/* The request of a get from a lost rank, which is then forgotten; 0 if there is none. */
static uint32_t take_doomed(struct agent *agent)
{
	struct fetch *fetch;
	uint32_t call = 0;

	pthread_mutex_lock(&agent->dmodex->lock);
	for (fetch = TAILQ_FIRST(&agent->dmodex->fetches); fetch && !call;
	     fetch = TAILQ_NEXT(fetch, by_age)) {
		if (losses_touch(agent, &fetch->wait.ranks)) {
			call = fetch->call;
			fetch->call = 0;
		}
	}
	pthread_mutex_unlock(&agent->dmodex->lock);
	return call;
}

void dmodex_on_losses(struct agent *agent)
{
	for (uint32_t call; (call = take_doomed(agent));)
		rpc_cancel(&agent->rpc, call, RPC_LOST);
	release(agent, NULL, RPC_ALL); /* other steps do not hear of our losses */
}

/* Locked. Gets that come together with the same time limit share a request too. */
static struct fetch *find_same(const struct agent *agent, const struct fetch *wanted)
{
	struct fetch *fetch;

	TAILQ_FOREACH(fetch, &agent->dmodex->fetches, by_age)
		if (fetch->rank.first == wanted->rank.first && fetch->other == wanted->other &&
		    fetch->least_version == wanted->least_version &&
		    fetch->fences_before == wanted->fences_before &&
		    wanted->deadline_ms - fetch->deadline_ms < LIMIT_SHARED_GET_MS)
			break;
	return fetch;
}

/* Locked. */
static struct fetch *begin(struct agent *agent, const struct fetch *wanted)
{
	struct fetch *fetch = must_copy(wanted, sizeof(*wanted));
	const struct rank_set ranks = { &fetch->rank, 1 };

	if (fetch->other) {
		fetch->need = (struct need){ fetch->other->step, .ranks = ranks };
		fetch->wait = (struct wait){ .name.kind = WAIT_REQUEST,
					     .needs = &fetch->need,
					     .need_count = 1 };
	} else {
		fetch->wait = (struct wait){ .name.kind = WAIT_GET, .ranks = ranks };
		if (kvs_scope_of(agent, fetch->rank.first) == SCOPE_REMOTE)
			fetch->wait.node = &agent->job.layout.node_of[fetch->rank.first];
		fetch->is_of_head = fetch->wait.node && agent->dmodex->is_gone[*fetch->wait.node];
	}
	STAILQ_INIT(&fetch->waiters);
	TAILQ_INSERT_TAIL(&agent->dmodex->fetches, fetch, by_age);
	wait_begin(agent, &fetch->wait);
	return fetch;
}

/* Another thread may end the fetch as soon as the request is sent, so it is looked up again. */
static void ask(struct agent *agent, struct fetch *fetch)
{
	const struct other_step *other = fetch->other;
	const uint32_t wait_id = fetch->wait.name.id;
	const uint32_t rank = fetch->rank.first;
	const bool is_of_head = fetch->is_of_head;
	const uint64_t now_ms = clock_ms();
	const uint64_t timeout_ms =
		fetch->deadline_ms > now_ms ? fetch->deadline_ms - now_ms : fetch->deadline_ms != 0;
	struct rpc_address to =
		other ? (struct rpc_address){ other->step, other->info.layout.node_of[rank] }
		      : DIRECT_AGENT(agent->job.layout.node_of[rank]);
	struct writer body = { 0 };
	uint32_t call;

	write_u32(&body, rank);
	write_u32(&body, fetch->least_version);
	if (is_of_head) {
		to = (struct rpc_address){ other ? other->step : RPC_OWN_STEP, RPC_HEAD };
		write_u32(&body, LIMIT_ALONE_MS(agent_lost_after_ms(agent)));
	}
	call = rpc_call(&agent->rpc, to, is_of_head ? TOPIC_LEFT_DATA : TOPIC_DMODEX, &body,
			(unsigned)timeout_ms, on_reply, fetch);
	pthread_mutex_lock(&agent->dmodex->lock);
	if ((fetch = find(agent, wait_id)) && fetch->is_of_head == is_of_head)
		fetch->call = call;
	pthread_mutex_unlock(&agent->dmodex->lock);
	if (!other && is_lost(agent, rank))
		rpc_cancel(&agent->rpc, call, RPC_LOST);
}

void dmodex_get(struct agent *agent, struct dmodex_terms terms, dmodex_done_fn *done, void *context)
{
	const struct fetch wanted = { .agent = agent,
				      .other = other_steps_hold(agent, terms.nspace),
				      .rank = { terms.rank, terms.rank + 1 },
				      .least_version = terms.least_version,
				      .fences_before = agent->dmodex->fence_count,
				      .deadline_ms = terms.timeout_ms
							     ? clock_ms() + terms.timeout_ms
							     : 0 };
	struct fetch *same = NULL, *fetch;
	struct waiter *waiter;

	if (wanted.other ? terms.rank >= wanted.other->info.layout.rank_count
			 : strcmp(terms.nspace, agent->job.nspace) != 0) {
		done(context, PMIX_ERR_NOT_FOUND, (struct bytes){ 0 });
		other_step_release(wanted.other);
		return;
	}
	waiter = NEW(struct waiter, .done = done, .context = context);
	pthread_mutex_lock(&agent->dmodex->lock);
	if (!terms.is_fresh && !wanted.other) /* we do not count the fences across steps */
		same = find_same(agent, &wanted);
	fetch = same ? same : begin(agent, &wanted);
	STAILQ_INSERT_TAIL(&fetch->waiters, waiter, in_fetch);
	pthread_mutex_unlock(&agent->dmodex->lock);
	if (!same)
		ask(agent, fetch);
}
