#include "agent/filter/fence_status.h"

#include <pthread.h>
#include <sys/queue.h>

#include "agent/agent.h"
#include "agent/fence.h"
#include "agent/meeting.h"
#include "util/clock.h"

/*
 * libpmix frees a fence whose time has run out a little later, and would hand it to the host if its
 * last rank came in between. A rank that comes this close to the limit is too late.
 */
#define LIMIT_MARGIN_MS 20

struct fence_id {
	uint64_t participants; /* a hash */
	uint64_t serial;       /* 0 until the host gets the fence, or its limit passes */
};

/* One rank's part in a fence. */
struct call {
	TAILQ_ENTRY(call) by_arrival;
	struct caller caller;
	struct fence_id fence;
	uint64_t deadline_ms;   /* only in the first call that has a limit, which libpmix keeps */
	struct proc_list procs; /* likewise */
	pmix_status_t error;
	bool is_settled; /* the fence's status is known */
	bool is_held;    /* its reply waits for that, in `reply` if it is a success */
	struct writer reply;
};

/* A local rank that had not come when a limit passed. */
struct late_rank {
	LIST_ENTRY(late_rank) listed;
	uint64_t participants;
	uint32_t rank; /* PMIX_RANK_WILDCARD for all, and for good */
};

struct upcall {
	struct fence_id fence;
	struct fence_callback libpmix;
};

static struct {
	pthread_mutex_t lock; /* the host ends a fence on any thread */
	TAILQ_HEAD(, call) calls;
	LIST_HEAD(, late_rank) late_ranks; /* libpmix's thread's */
	uint64_t serial;
} fences = { .lock = PTHREAD_MUTEX_INITIALIZER, .calls = TAILQ_HEAD_INITIALIZER(fences.calls) };

/* Down to the handlers, these are locked. The next call of this fence, from `call` on. */
static struct call *next_of(struct fence_id fence, struct call *call)
{
	while (call && (call->fence.participants != fence.participants ||
			call->fence.serial != fence.serial))
		call = TAILQ_NEXT(call, by_arrival);
	return call;
}

static struct call *first_of(struct fence_id fence)
{
	return next_of(fence, TAILQ_FIRST(&fences.calls));
}

static struct call *after(const struct call *call, struct fence_id fence)
{
	return next_of(fence, TAILQ_NEXT(call, by_arrival));
}

static void fail(struct fence_id fence, pmix_status_t error)
{
	for (struct call *call = first_of(fence); call; call = after(call, fence))
		if (call->error == PMIX_SUCCESS)
			call->error = error;
}

/* A fence that the host never saw has failed. If no reply said why, that reply's rank was lost. */
static pmix_status_t status_of(const struct call *call)
{
	return call->error == PMIX_SUCCESS && !call->fence.serial ? PMIX_ERR_LOST_CONNECTION
								  : call->error;
}

static void forget(struct call *call)
{
	TAILQ_REMOVE(&fences.calls, call, by_arrival);
	writer_free(&call->reply);
	free(call->procs.items);
	free(call);
}

/* Sends the replies that were held. */
static void settle(struct fence_id fence)
{
	for (struct call *call = first_of(fence), *next; call; call = next) {
		next = after(call, fence);
		call->is_settled = true;
		if (!call->is_held)
			continue;
		if (status_of(call) == PMIX_SUCCESS)
			connection_reply(&call->caller, &call->reply);
		else
			connection_reply_status(&call->caller, status_of(call));
		forget(call);
	}
}

static struct call *find_limit(struct fence_id fence)
{
	struct call *call = first_of(fence);

	while (call && !call->deadline_ms)
		call = after(call, fence);
	return call;
}

/* Gives the fence a serial number, so that later calls of the same ranks are not taken for it. */
static struct fence_id close_fence(struct fence_id open)
{
	const struct fence_id closed = { open.participants, ++fences.serial };

	for (struct call *call = first_of(open); call; call = after(call, open)) {
		call->fence = closed;
		if (!call->is_held)
			call->error = PMIX_SUCCESS;
		call->is_settled = false;
	}
	return closed;
}

static void add_late_rank(uint64_t participants, uint32_t rank)
{
	struct late_rank *late = must(malloc(sizeof(*late)));

	*late = (struct late_rank){ .participants = participants, .rank = rank };
	LIST_INSERT_HEAD(&fences.late_ranks, late, listed);
}

static void list_late_ranks(struct fence_id fence, struct proc_list procs)
{
	const struct rank_list local = job_local_ranks(&agent.job);

	for (uint32_t i = 0; i < local.count; i++) {
		const struct call *call = first_of(fence);

		while (call && call->caller.client.rank != local.ranks[i])
			call = after(call, fence);
		if (!call && proc_list_has(procs, local.ranks[i]))
			add_late_rank(fence.participants, local.ranks[i]);
	}
}

/*
 * libpmix's limit has passed. Returns the participants, which the caller frees, if other nodes are
 * to be told. Across steps a fence may be made again, and the late ranks then meet that one.
 */
static struct proc_list expire(struct fence_id open)
{
	const struct fence_id fence = close_fence(open);
	struct call *limit = find_limit(fence);
	struct proc_list procs = { 0 };

	if (limit && !meeting_is_needed(limit->procs.items, limit->procs.count)) {
		procs = limit->procs;
		limit->procs = (struct proc_list){ 0 };
		list_late_ranks(fence, procs);
	}
	fail(fence, PMIX_ERR_TIMEOUT);
	settle(fence);
	return procs;
}

static bool take_if_late(uint64_t participants, uint32_t rank)
{
	struct late_rank *late;

	LIST_FOREACH(late, &fences.late_ranks, listed) {
		if (late->participants != participants)
			continue;
		if (late->rank == PMIX_RANK_WILDCARD)
			return true;
		if (late->rank == rank) {
			LIST_REMOVE(late, listed);
			free(late);
			return true;
		}
	}
	return false;
}

/* True if it has come too close to the limit. It is then answered along with the others. */
static bool add_call(const struct caller *caller, struct fence_id fence, struct proc_list procs,
		     unsigned timeout_ms)
{
	const struct call *limit = find_limit(fence);
	const uint64_t now_ms = clock_ms();
	struct call *call = must(malloc(sizeof(*call)));

	*call = (struct call){ .caller = *caller, .fence = fence };
	if (limit && now_ms + LIMIT_MARGIN_MS >= limit->deadline_ms) {
		call->is_held = true;
		call->error = PMIX_ERR_TIMEOUT;
	} else if (!limit && timeout_ms) {
		call->deadline_ms = now_ms + timeout_ms;
		call->procs = proc_list_copy(procs.items, procs.count);
	}
	TAILQ_INSERT_TAIL(&fences.calls, call, by_arrival);
	return call->is_held;
}

bool fence_status_on_request(const struct caller *caller, struct proc_list procs,
			     unsigned timeout_ms)
{
	const struct fence_id fence = { procs_hash(procs.items, procs.count), 0 };
	bool is_taken = true;

	pthread_mutex_lock(&fences.lock);
	if (take_if_late(fence.participants, caller->client.rank))
		connection_reply_status(caller, PMIX_ERR_TIMEOUT);
	else
		is_taken = add_call(caller, fence, procs, timeout_ms);
	pthread_mutex_unlock(&fences.lock);
	return is_taken;
}

static void on_fence_ended(pmix_status_t status, const char *data, size_t size, void *context,
			   pmix_release_cbfunc_t release, void *owner)
{
	struct upcall *upcall = context;

	if (status != PMIX_SUCCESS) {
		pthread_mutex_lock(&fences.lock);
		fail(upcall->fence, status);
		pthread_mutex_unlock(&fences.lock);
	}
	upcall->libpmix.done(status, data, size, upcall->libpmix.context, release, owner);
	free(upcall);
}

struct fence_callback fence_status_on_upcall(const pmix_proc_t procs[], size_t count,
					     struct fence_callback libpmix)
{
	const struct fence_id open = { procs_hash(procs, count), 0 };
	struct upcall *upcall = must(malloc(sizeof(*upcall)));

	pthread_mutex_lock(&fences.lock);
	*upcall = (struct upcall){ close_fence(open), libpmix };
	pthread_mutex_unlock(&fences.lock);
	return (struct fence_callback){ on_fence_ended, upcall };
}

/*
 * Locked. True if libpmix's own reply is not to be sent. An error is never held: it may be one
 * rank's alone, for a request that libpmix has refused.
 */
static bool judge_reply(struct call *call, pmix_status_t given, struct bytes body)
{
	const struct fence_id fence = call->fence;
	const bool is_first = !call->is_settled && call == first_of(fence);
	pmix_status_t status = given;

	if (given == PMIX_SUCCESS && !is_first && !call->is_settled) {
		call->is_held = true;
		write_raw(&call->reply, body.data, body.size);
		return true;
	}
	if (given == PMIX_SUCCESS)
		status = status_of(call);
	if (status != given)
		connection_reply_status(&call->caller, status);
	forget(call);
	if (is_first) {
		fail(fence, status);
		settle(fence);
	}
	return status != given;
}

bool fence_status_on_reply(const struct caller *caller, struct bytes body)
{
	struct message reply = { reader_of(body), caller->client.encoding };
	struct proc_list expired = { 0 };
	bool is_taken = false;
	struct call *call;

	pthread_mutex_lock(&fences.lock);
	TAILQ_FOREACH(call, &fences.calls, by_arrival)
		if (call->caller.connection == caller->connection &&
		    call->caller.tag == caller->tag)
			break;
	if (call) {
		const pmix_status_t given = message_read_status(&reply);

		if (given == PMIX_ERR_TIMEOUT && !call->fence.serial)
			expired = expire(call->fence);
		is_taken = judge_reply(call, given, body);
	}
	pthread_mutex_unlock(&fences.lock);
	if (expired.items && fence_expire("", expired.items, expired.count))
		add_late_rank(procs_hash(expired.items, expired.count), PMIX_RANK_WILDCARD);
	free(expired.items);
	return is_taken;
}

/* Locked. */
static struct call *find_on(uint64_t connection)
{
	struct call *call;

	TAILQ_FOREACH(call, &fences.calls, by_arrival)
		if (call->caller.connection == connection)
			break;
	return call;
}

/* The next rank is now the first, and may have its reply already. */
void fence_status_on_close(uint64_t connection)
{
	struct call *call;

	pthread_mutex_lock(&fences.lock);
	while ((call = find_on(connection))) {
		const struct fence_id fence = call->fence;

		forget(call);
		call = first_of(fence);
		if (call && call->is_held)
			settle(fence);
	}
	pthread_mutex_unlock(&fences.lock);
}
