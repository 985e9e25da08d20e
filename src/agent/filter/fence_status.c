#include "agent/filter/fence_status.h"

#include <pthread.h>
#include <sys/queue.h>

#include "agent/agent.h"
#include "util/clock.h"

/*
 * libpmix frees a fence whose time has run out a little later, and would hand it to the host if its
 * last rank came in between. A rank that comes this close to the limit is too late.
 */
#define LIMIT_MARGIN_MS 20

struct fence_id {
	uint64_t participants; /* a hash */
	uint64_t upcall;       /* a serial number, or 0 while ranks are missing */
};

/* One rank's part in a fence. */
struct call {
	TAILQ_ENTRY(call) by_arrival;
	struct caller caller;
	struct fence_id fence;
	uint64_t deadline_ms; /* or 0 */
	pmix_status_t error;
	bool is_settled; /* the first rank's reply has been seen */
	bool is_held;    /* its own has, and is in `reply` */
	struct writer reply;
};

struct upcall {
	struct fence_id fence;
	struct fence_callback libpmix;
};

static struct {
	pthread_mutex_t lock; /* the host ends a fence on any thread */
	TAILQ_HEAD(, call) calls;
	uint64_t upcalls;
} fences = { .lock = PTHREAD_MUTEX_INITIALIZER, .calls = TAILQ_HEAD_INITIALIZER(fences.calls) };

/* Down to the handlers, these are locked. The next call of this fence, from `call` on. */
static struct call *next_of(struct fence_id fence, struct call *call)
{
	while (call && (call->fence.participants != fence.participants ||
			call->fence.upcall != fence.upcall))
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
	return call->error == PMIX_SUCCESS && !call->fence.upcall ? PMIX_ERR_LOST_CONNECTION
								  : call->error;
}

static void forget(struct call *call)
{
	TAILQ_REMOVE(&fences.calls, call, by_arrival);
	writer_free(&call->reply);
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

static bool is_out_of_time(struct fence_id fence, uint64_t now_ms)
{
	for (const struct call *call = first_of(fence); call; call = after(call, fence))
		if (call->deadline_ms && !call->is_settled) /* libpmix keeps the first limit */
			return now_ms + LIMIT_MARGIN_MS >= call->deadline_ms;
	return false;
}

bool fence_status_on_request(const struct caller *caller, struct proc_list procs,
			     unsigned timeout_ms)
{
	const struct fence_id fence = { procs_hash(procs.items, procs.count), 0 };
	const uint64_t now_ms = clock_ms();
	bool is_late;

	pthread_mutex_lock(&fences.lock);
	is_late = is_out_of_time(fence, now_ms);
	if (!is_late) {
		struct call *call = must(malloc(sizeof(*call)));

		*call = (struct call){ .caller = *caller,
				       .fence = fence,
				       .deadline_ms = timeout_ms ? now_ms + timeout_ms : 0 };
		TAILQ_INSERT_TAIL(&fences.calls, call, by_arrival);
	}
	pthread_mutex_unlock(&fences.lock);
	if (is_late)
		connection_reply_status(caller, PMIX_ERR_TIMEOUT);
	return is_late;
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

/* A call that came just after an earlier fence had failed may have been taken for part of that. */
struct fence_callback fence_status_on_upcall(const pmix_proc_t procs[], size_t count,
					     struct fence_callback libpmix)
{
	const struct fence_id gathering = { procs_hash(procs, count), 0 };
	struct upcall *upcall = must(malloc(sizeof(*upcall)));

	pthread_mutex_lock(&fences.lock);
	*upcall = (struct upcall){ { gathering.participants, ++fences.upcalls }, libpmix };
	for (struct call *call = first_of(gathering); call; call = after(call, gathering)) {
		call->fence = upcall->fence;
		call->error = PMIX_SUCCESS;
		call->is_settled = false;
	}
	pthread_mutex_unlock(&fences.lock);
	return (struct fence_callback){ on_fence_ended, upcall };
}

/* Locked. True if libpmix's own reply is not to be sent. */
static bool judge_reply(struct call *call, struct bytes body)
{
	struct message reply = { reader_of(body), call->caller.client.encoding };
	const pmix_status_t given = message_read_status(&reply);
	const struct fence_id fence = call->fence;
	const bool is_first = !call->is_settled && call == first_of(fence);
	pmix_status_t status;

	if (given != PMIX_SUCCESS)
		fail(fence, given);
	if (!is_first && !call->is_settled) {
		call->is_held = true;
		write_raw(&call->reply, body.data, body.size);
		return true;
	}
	status = status_of(call);
	if (status != given)
		connection_reply_status(&call->caller, status);
	forget(call);
	if (is_first)
		settle(fence);
	return status != given;
}

bool fence_status_on_reply(const struct caller *caller, struct bytes body)
{
	struct call *call;
	bool is_taken;

	pthread_mutex_lock(&fences.lock);
	TAILQ_FOREACH(call, &fences.calls, by_arrival)
		if (call->caller.connection == caller->connection &&
		    call->caller.tag == caller->tag)
			break;
	is_taken = call && judge_reply(call, body);
	pthread_mutex_unlock(&fences.lock);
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
