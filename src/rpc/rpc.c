#include "rpc/rpc.h"

#include <search.h>

#include "job/rank_set.h"
#include "util/clock.h"
#include "util/must.h"

/* An open request. Whoever takes it out of the table ends it. */
struct rpc_call {
	uint32_t id; /* first: the key of the tree */
	TAILQ_ENTRY(rpc_call) by_age;
	struct rpc *rpc;
	struct rpc_address to;
	struct rpc_sender origin; /* if we only pass it on, its id is not 0 */
	struct event *timer;
	enum rpc_status on_expiry;
	rpc_reply_fn *done;
	void *context;
	char topic[]; /* for a cancel */
};

void rpc_init(struct rpc *rpc, struct event_base *events, struct rpc_address self,
	      enum rpc_status (*route)(struct rpc *rpc, const struct rpc_message *message))
{
	*rpc = (struct rpc){ events, route, self, .lock = PTHREAD_MUTEX_INITIALIZER };
	TAILQ_INIT(&rpc->calls);
}

/* Locked. */
static struct rpc_call *find(const struct rpc *rpc, uint32_t id)
{
	struct rpc_call *const *found = tfind(&id, &rpc->by_id, compare_u32);

	return found ? *found : NULL;
}

/* NULL if it has ended. Freeing the timer waits for its callback, if that is running elsewhere. */
static struct rpc_call *take(struct rpc *rpc, uint32_t id)
{
	struct rpc_call *call;

	pthread_mutex_lock(&rpc->lock);
	call = find(rpc, id);
	if (call) {
		tdelete(call, &rpc->by_id, compare_u32);
		TAILQ_REMOVE(&rpc->calls, call, by_age);
		rpc->call_count--;
	}
	pthread_mutex_unlock(&rpc->lock);
	if (call)
		event_discard(call->timer);
	return call;
}

static void send_reply(struct rpc *rpc, struct rpc_sender to, enum rpc_status status,
		       struct bytes body)
{
	if (to.id)
		rpc->route(rpc,
			   &(struct rpc_message){
				   RPC_REPLY, to.address, { rpc->self, to.id }, status, "", body });
}

static void finish(struct rpc_call *call, enum rpc_status status, struct bytes bytes)
{
	struct reader body = reader_of(bytes);

	if (call->done)
		call->done(call->context, status, &body);
	else
		send_reply(call->rpc, call->origin, status, bytes);
	free(call);
}

void rpc_on_reply(struct rpc *rpc, const struct rpc_message *reply)
{
	struct rpc_call *call = take(rpc, reply->from.id);

	if (call)
		finish(call, reply->status, reply->body);
}

void rpc_cancel(struct rpc *rpc, uint32_t id, enum rpc_status status)
{
	struct rpc_call *call = take(rpc, id);

	if (!call)
		return;
	if (call->on_expiry == RPC_OK || call->on_expiry == RPC_TIMED_OUT) /* it went out */
		rpc->route(rpc, &(struct rpc_message){ RPC_CANCEL,
						       call->to,
						       { call->origin.address, id },
						       .topic = call->topic });
	finish(call, status, (struct bytes){ 0 });
}

/* The id of the oldest request to `to`, or else from `origin`; 0 if there is none. */
static uint32_t find_id(struct rpc *rpc, const struct rpc_address *to, struct rpc_sender origin)
{
	const struct rpc_call *call;
	uint32_t id;

	pthread_mutex_lock(&rpc->lock);
	TAILQ_FOREACH(call, &rpc->calls, by_age)
		if (to ? (to->step == RPC_ALL ? call->to.step != RPC_DIRECT
					      : to->step == call->to.step) &&
				    (to->node == RPC_ALL || to->node == call->to.node)
		       : rpc_sender_equals(call->origin, origin))
			break;
	id = call ? call->id : 0;
	pthread_mutex_unlock(&rpc->lock);
	return id;
}

void rpc_cancel_all(struct rpc *rpc, struct rpc_address to, enum rpc_status status)
{
	for (uint32_t id; (id = find_id(rpc, &to, (struct rpc_sender){ 0 }));)
		rpc_cancel(rpc, id, status);
}

static void on_expiry(evutil_socket_t fd, short what, void *argument)
{
	const struct rpc_call *call = argument;
	enum rpc_status status;

	pthread_mutex_lock(&call->rpc->lock);
	status = call->on_expiry;
	pthread_mutex_unlock(&call->rpc->lock);
	rpc_cancel(call->rpc, call->id, status);
}

/* Ends the request from the loop, so that `done` never runs inside a call that failed to send. */
static void expire(struct rpc *rpc, uint32_t id, unsigned delay_ms, enum rpc_status status)
{
	struct rpc_call *call;

	pthread_mutex_lock(&rpc->lock);
	call = find(rpc, id);
	if (call && !call->timer) {
		call->timer = must(evtimer_new(rpc->events, on_expiry, call));
		call->on_expiry = status;
		timer_start(call->timer, delay_ms);
	}
	pthread_mutex_unlock(&rpc->lock);
}

static uint32_t send_request(struct rpc *rpc, struct rpc_message request, unsigned timeout_ms,
			     rpc_reply_fn *done, void *context)
{
	const size_t topic_size = strlen(request.topic) + 1;
	struct rpc_call *call = must(malloc(sizeof(*call) + topic_size));
	enum rpc_status status;

	*call = (struct rpc_call){ .rpc = rpc,
				   .to = request.to,
				   .origin = request.from,
				   .done = done,
				   .context = context };
	memcpy(call->topic, request.topic, topic_size);
	pthread_mutex_lock(&rpc->lock);
	do
		request.from.id = call->id = ++rpc->last_id;
	while (!call->id ||
	       *(struct rpc_call **)must(tsearch(call, &rpc->by_id, compare_u32)) != call);
	TAILQ_INSERT_TAIL(&rpc->calls, call, by_age);
	status = ++rpc->call_count > RPC_MAX_CALLS ? RPC_NO_ROOM : RPC_OK;
	pthread_mutex_unlock(&rpc->lock);
	if (status == RPC_OK)
		status = rpc->route(rpc, &request); /* by now another thread may free the call */
	if (status != RPC_OK)
		expire(rpc, request.from.id, 0, status);
	else if (timeout_ms)
		expire(rpc, request.from.id, timeout_ms, RPC_TIMED_OUT);
	return request.from.id;
}

static struct bytes bytes_of(struct writer *body)
{
	return body ? must_write(body) : (struct bytes){ 0 };
}

static void release(struct writer *body)
{
	if (body)
		writer_free(body);
}

uint32_t rpc_call(struct rpc *rpc, struct rpc_address to, const char *topic, struct writer *body,
		  unsigned timeout_ms, rpc_reply_fn *done, void *context)
{
	const struct rpc_message request = { RPC_REQUEST, to,    { rpc->self, 0 },
					     RPC_OK,      topic, bytes_of(body) };
	const uint32_t id = send_request(rpc, request, timeout_ms, done, context);

	release(body);
	return id;
}

void rpc_ignore_reply(void *context, enum rpc_status status, struct reader *body)
{
}

void rpc_notify(struct rpc *rpc, struct rpc_address to, const char *topic, struct writer *body)
{
	rpc->route(rpc,
		   &(struct rpc_message){
			   RPC_NOTIFICATION, to, { rpc->self, 0 }, RPC_OK, topic, bytes_of(body) });
	release(body);
}

void rpc_reply(struct rpc *rpc, struct rpc_sender to, enum rpc_status status, struct writer *body)
{
	send_reply(rpc, to, status, bytes_of(body));
	release(body);
}

/* A request goes on under an id of ours, so that we can answer it if its addressee goes. */
void rpc_forward(struct rpc *rpc, struct rpc_message message)
{
	if (message.kind == RPC_REQUEST)
		send_request(rpc, message, 0, NULL, NULL);
	else if (message.kind == RPC_CANCEL)
		rpc_cancel(rpc, find_id(rpc, NULL, message.from), RPC_TIMED_OUT);
	else
		rpc->route(rpc, &message);
}
