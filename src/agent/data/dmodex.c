#include "agent/data/dmodex.h"

#include <pthread.h>
#include <stdatomic.h>

#include "agent/core/agent.h"
#include "agent/core/losses.h"
#include "agent/core/mesh.h"
#include "agent/core/post.h"
#include "agent/core/ranks.h"
#include "agent/core/waits.h"
#include "agent/data/kvs.h"

/* One call of fetch_rank(). */
struct waiter {
	STAILQ_ENTRY(waiter) in_fetch;
	uint64_t serial;
	fetch_done_fn *done;
	void *context;
};

STAILQ_HEAD(waiters, waiter);

/* One request to a rank's node, which all that want the same share. */
struct fetch {
	TAILQ_ENTRY(fetch) by_age;
	struct wait wait; /* its id names the fetch */
	struct rank_run rank;
	struct rank_set ranks; /* of that one */
	uint32_t least_version;
	uint64_t fences_before;
	struct waiters waiters; /* never empty */
};

struct timer {
	uint32_t fetch_id;
	uint64_t waiter_serial;
};

/* A request for a local rank, from any node. It is held until that has the version, or is done. */
struct request {
	LIST_ENTRY(request) held;
	struct sender from; /* whose id names its fetch */
	uint32_t rank, least_version;
};

LIST_HEAD(requests, request);

static struct {
	pthread_mutex_t lock;
	TAILQ_HEAD(, fetch) pending;
	struct requests held;
	uint64_t waiter_count;
	atomic_uint_fast64_t fence_count;
} fetches = { .lock = PTHREAD_MUTEX_INITIALIZER,
	      .pending = TAILQ_HEAD_INITIALIZER(fetches.pending) };

static bool is_own_node(struct sender from)
{
	return from.address.step == POST_OWN_STEP && from.address.node == agent.job.auth.node;
}

/* Locked. */
static struct fetch *find(uint32_t id)
{
	struct fetch *fetch;

	TAILQ_FOREACH(fetch, &fetches.pending, by_age)
		if (fetch->wait.name.id == id)
			break;
	return fetch;
}

/* Locked. Frees the fetch, and the request that this node holds for it, if any. */
static void forget(struct fetch *fetch)
{
	struct request *request = NULL;

	if (!fetch->wait.node) {
		LIST_FOREACH(request, &fetches.held, held)
			if (is_own_node(request->from) && request->from.id == fetch->wait.name.id)
				break;
	}
	if (request)
		LIST_REMOVE(request, held);
	free(request);
	TAILQ_REMOVE(&fetches.pending, fetch, by_age);
	wait_end(&fetch->wait);
	free(fetch);
}

/* The answer, the time limits and the head may race. The first finds the fetch. */
static void finish(uint32_t id, pmix_status_t status)
{
	struct waiters waiters = STAILQ_HEAD_INITIALIZER(waiters);
	struct waiter *waiter;
	struct fetch *fetch;

	pthread_mutex_lock(&fetches.lock);
	fetch = find(id);
	if (fetch) {
		STAILQ_CONCAT(&waiters, &fetch->waiters);
		forget(fetch);
	}
	pthread_mutex_unlock(&fetches.lock);
	while ((waiter = STAILQ_FIRST(&waiters))) {
		STAILQ_REMOVE_HEAD(&waiters, in_fetch);
		waiter->done(waiter->context, status);
		free(waiter);
	}
}

static void answer_other_step(const struct request *request, pmix_status_t status)
{
	struct snapshot snapshot = kvs_read(request->rank, SCOPE_REMOTE);
	const struct bytes entries = must_write(&snapshot.entries);
	struct writer message = { 0 };

	write_u32(&message, (uint32_t)status);
	write_raw(&message, entries.data, entries.size);
	post_reply(request->from, POST_OK, &message);
	writer_free(&snapshot.entries);
}

static void answer(const struct request *request)
{
	const pmix_status_t status = kvs_committed_version(request->rank) >= request->least_version
					     ? PMIX_SUCCESS
					     : PMIX_ERR_NOT_FOUND;
	struct writer message = { 0 };

	if (is_own_node(request->from)) {
		finish(request->from.id, status);
	} else if (request->from.address.step != POST_OWN_STEP) {
		answer_other_step(request, status);
	} else {
		write_u8(&message, MESH_FETCHED);
		write_u32(&message, request->from.id);
		write_u32(&message, (uint32_t)status);
		kvs_export(request->rank, &message);
		mesh_send(request->from.address.node, &message);
	}
}

/* Locked. A rank that has ended in any other way is the head's to judge. */
static bool can_answer(const struct request *request)
{
	return kvs_committed_version(request->rank) >= request->least_version ||
	       ranks_has_finished(request->rank);
}

static void serve(struct request request)
{
	bool is_held;

	pthread_mutex_lock(&fetches.lock);
	is_held = !can_answer(&request);
	if (is_held) {
		struct request *copy = must(malloc(sizeof(*copy)));

		*copy = request;
		LIST_INSERT_HEAD(&fetches.held, copy, held);
	}
	pthread_mutex_unlock(&fetches.lock);
	if (!is_held)
		answer(&request);
}

void fetch_on_local_change(uint32_t rank)
{
	struct requests ready = LIST_HEAD_INITIALIZER(ready);
	struct request *request, *next;

	pthread_mutex_lock(&fetches.lock);
	for (request = LIST_FIRST(&fetches.held); request; request = next) {
		next = LIST_NEXT(request, held);
		if (request->rank == rank && can_answer(request)) {
			LIST_REMOVE(request, held);
			LIST_INSERT_HEAD(&ready, request, held);
		}
	}
	pthread_mutex_unlock(&fetches.lock);
	for (request = LIST_FIRST(&ready); request; request = next) {
		next = LIST_NEXT(request, held);
		answer(request);
		free(request);
	}
}

static bool read_request(struct reader *body, struct request *request)
{
	request->rank = read_below(body, agent.job.layout.rank_count);
	request->least_version = read_u32(body);
	return reader_done(body) && kvs_scope_of(request->rank) == SCOPE_LOCAL;
}

void fetch_on_request(dconn_node from, struct reader *message)
{
	struct request request = { .from = { { POST_OWN_STEP, from }, read_u32(message) } };

	if (read_request(message, &request))
		serve(request);
}

void fetch_on_post(struct sender from, struct reader *body)
{
	struct request request = { .from = from };

	if (read_request(body, &request))
		serve(request);
	else
		post_reply(from, POST_MALFORMED, NULL);
}

void fetch_on_answer(struct reader *message)
{
	const uint32_t id = read_u32(message);
	const pmix_status_t status = (pmix_status_t)read_u32(message);

	if (message->failed)
		return;
	kvs_import(message->rest, false);
	finish(id, status);
}

void fetch_on_rank_gone(uint32_t id)
{
	finish(id, PMIX_ERR_NOT_FOUND);
}

void fetch_on_fence(void)
{
	fetches.fence_count++;
}

static bool find_doomed(uint32_t *id)
{
	const struct fetch *fetch;

	pthread_mutex_lock(&fetches.lock);
	TAILQ_FOREACH(fetch, &fetches.pending, by_age)
		if (losses_include(fetch->rank.first))
			break;
	if (fetch)
		*id = fetch->wait.name.id;
	pthread_mutex_unlock(&fetches.lock);
	return fetch != NULL;
}

void fetch_on_losses(void)
{
	uint32_t id;

	while (find_doomed(&id))
		finish(id, LOSS_STATUS);
}

static void on_timeout(void *argument)
{
	struct timer *timer = argument;
	struct waiter *waiter = NULL;
	struct fetch *fetch;

	pthread_mutex_lock(&fetches.lock);
	fetch = find(timer->fetch_id);
	if (fetch) {
		STAILQ_FOREACH(waiter, &fetch->waiters, in_fetch)
			if (waiter->serial == timer->waiter_serial)
				break;
	}
	if (waiter) {
		STAILQ_REMOVE(&fetch->waiters, waiter, waiter, in_fetch);
		if (STAILQ_EMPTY(&fetch->waiters))
			forget(fetch);
	}
	pthread_mutex_unlock(&fetches.lock);
	if (waiter)
		waiter->done(waiter->context, PMIX_ERR_TIMEOUT);
	free(waiter);
	free(timer);
}

/* Locked. */
static struct fetch *find_same(struct fetch_terms terms)
{
	struct fetch *fetch;

	TAILQ_FOREACH(fetch, &fetches.pending, by_age)
		if (fetch->rank.first == terms.rank &&
		    fetch->least_version == terms.least_version &&
		    fetch->fences_before == fetches.fence_count)
			break;
	return fetch;
}

/* Locked. */
static struct fetch *begin(struct fetch_terms terms)
{
	struct fetch *fetch = must(malloc(sizeof(*fetch)));

	*fetch = (struct fetch){ .wait = { .name.is_fetch = true, .ranks = &fetch->ranks },
				 .rank = { terms.rank, terms.rank + 1 },
				 .ranks = { &fetch->rank, 1 },
				 .least_version = terms.least_version,
				 .fences_before = fetches.fence_count,
				 .waiters = STAILQ_HEAD_INITIALIZER(fetch->waiters) };
	if (kvs_scope_of(terms.rank) == SCOPE_REMOTE)
		fetch->wait.node = &agent.job.layout.node_of[terms.rank];
	wait_begin(&fetch->wait);
	TAILQ_INSERT_TAIL(&fetches.pending, fetch, by_age);
	return fetch;
}

static void ask(uint32_t id, struct fetch_terms terms)
{
	const dconn_node node = agent.job.layout.node_of[terms.rank];
	struct writer message = { 0 };

	if (losses_include(terms.rank)) {
		finish(id, LOSS_STATUS);
	} else if (node == agent.job.auth.node) {
		serve((struct request){ .from = { { POST_OWN_STEP, node }, id },
					.rank = terms.rank,
					.least_version = terms.least_version });
	} else {
		write_u8(&message, MESH_FETCH);
		write_u32(&message, id);
		write_u32(&message, terms.rank);
		write_u32(&message, terms.least_version);
		mesh_send(node, &message);
	}
}

/* Once the lock is let go, another thread may end the fetch, so only its id is used. */
void fetch_rank(struct fetch_terms terms, fetch_done_fn *done, void *context)
{
	struct waiter *waiter = must(malloc(sizeof(*waiter)));
	struct fetch *same, *fetch;
	struct timer timer;

	pthread_mutex_lock(&fetches.lock);
	same = terms.is_fresh ? NULL : find_same(terms);
	fetch = same ? same : begin(terms);
	timer = (struct timer){ fetch->wait.name.id, ++fetches.waiter_count };
	*waiter =
		(struct waiter){ .serial = timer.waiter_serial, .done = done, .context = context };
	STAILQ_INSERT_TAIL(&fetch->waiters, waiter, in_fetch);
	pthread_mutex_unlock(&fetches.lock);
	if (terms.timeout_ms)
		agent_post(on_timeout, memcpy(must(malloc(sizeof(timer))), &timer, sizeof(timer)),
			   terms.timeout_ms);
	if (!same)
		ask(timer.fetch_id, terms);
}
