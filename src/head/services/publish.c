#include "head/services/publish.h"

#include "head/services/name_store.h"
#include "util/clock.h"

/* Made on first use. */
struct names {
	struct name_store store;
	TAILQ_HEAD(, name_waiter) waiters; /* oldest first */
	size_t waiters_size;               /* at most MAX_PUBLISHED */
};

struct name_waiter {
	TAILQ_ENTRY(name_waiter) by_age;
	struct head *head;
	struct rpc_sender from;
	struct event *deadline;
	struct name_call call; /* points into `message` */
	size_t size;
	uint8_t message[];
};

static struct name_call call_from(struct rpc_sender from, struct reader *body)
{
	struct name_call call = name_call_read(body);

	call.caller.step = from.address.step;
	return call;
}

static void free_waiter(struct name_waiter *waiter)
{
	TAILQ_REMOVE(&waiter->head->names->waiters, waiter, by_age);
	waiter->head->names->waiters_size -= waiter->size;
	event_discard(waiter->deadline);
	free(waiter);
}

static void fail(struct name_waiter *waiter, enum rpc_status status)
{
	rpc_reply(&waiter->head->rpc, waiter->from, status, NULL);
	free_waiter(waiter);
}

/* The limit is kept here, so that no name is used up by a lookup that has given up. */
static void on_deadline(evutil_socket_t fd, short what, void *waiter)
{
	fail(waiter, RPC_TIMED_OUT);
}

static bool answer_if_ready(struct head *head, struct rpc_sender from, const struct name_call *call)
{
	struct writer answer = { 0 };
	enum rpc_status status;

	if (name_store_count(&head->names->store, call) < call->awaited)
		return false;
	status = name_store_lookup(&head->names->store, call, &answer);
	rpc_reply(&head->rpc, from, status, &answer);
	return true;
}

static void hold(struct head *head, struct rpc_sender from, struct bytes message)
{
	const size_t size = sizeof(struct name_waiter) + message.size;
	struct name_waiter *waiter =
		size <= MAX_PUBLISHED - head->names->waiters_size ? malloc(size) : NULL;
	struct reader copy;

	if (!waiter) {
		rpc_reply(&head->rpc, from, RPC_NO_ROOM, NULL);
		return;
	}
	*waiter = (struct name_waiter){ .head = head, .from = from, .size = size };
	memcpy(waiter->message, message.data, message.size);
	copy = reader_of((struct bytes){ waiter->message, message.size });
	waiter->call = call_from(from, &copy);
	TAILQ_INSERT_TAIL(&head->names->waiters, waiter, by_age);
	head->names->waiters_size += size;
	if (waiter->call.timeout_ms) {
		waiter->deadline = must(evtimer_new(head->system.events, on_deadline, waiter));
		timer_start(waiter->deadline, waiter->call.timeout_ms);
	}
}

static void publish(struct head *head, struct rpc_sender from, const struct name_call *call)
{
	rpc_reply(&head->rpc, from, name_store_publish(&head->names->store, call), NULL);
	for (struct name_waiter *waiter = TAILQ_FIRST(&head->names->waiters), *next; waiter;
	     waiter = next) {
		next = TAILQ_NEXT(waiter, by_age);
		if (answer_if_ready(head, waiter->from, &waiter->call))
			free_waiter(waiter);
	}
}

static void on_caller_gone(struct head *head, struct rpc_sender from,
			   const struct name_party *process)
{
	name_store_end_process(&head->names->store, process);
	for (struct name_waiter *waiter = TAILQ_FIRST(&head->names->waiters), *next; waiter;
	     waiter = next) {
		next = TAILQ_NEXT(waiter, by_age);
		if (name_party_equal(&waiter->call.caller, process))
			fail(waiter, RPC_NOT_FOUND);
	}
	rpc_reply(&head->rpc, from, RPC_OK, NULL);
}

void publish_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const struct bytes message = body->rest;
	const struct name_call call = call_from(from, body);

	if (!head->names) {
		head->names = NEW(struct names, .waiters_size = 0);
		TAILQ_INIT(&head->names->waiters);
	}
	if (!reader_done(body))
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
	else if (call.verb == NAME_PUBLISH)
		publish(head, from, &call);
	else if (call.verb == NAME_UNPUBLISH)
		rpc_reply(&head->rpc, from, name_store_unpublish(&head->names->store, &call), NULL);
	else if (call.verb == NAME_CALLER_GONE)
		on_caller_gone(head, from, &call.caller);
	else if (!answer_if_ready(head, from, &call))
		hold(head, from, message);
}

void publish_cancel(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct name_waiter *waiter = head->names ? TAILQ_FIRST(&head->names->waiters) : NULL;

	while (waiter && !rpc_sender_equals(waiter->from, from))
		waiter = TAILQ_NEXT(waiter, by_age);
	if (waiter)
		free_waiter(waiter);
}

void publish_on_step_ended(struct head *head, uint32_t step)
{
	if (!head->names)
		return;
	for (struct name_waiter *waiter = TAILQ_FIRST(&head->names->waiters), *next; waiter;
	     waiter = next) {
		next = TAILQ_NEXT(waiter, by_age);
		if (step == RPC_ALL || step == waiter->from.address.step)
			free_waiter(waiter);
	}
	name_store_end_step(&head->names->store, step);
}

void publish_close(struct head *head)
{
	publish_on_step_ended(head, RPC_ALL);
	if (head->names)
		name_store_clear(&head->names->store);
	free(head->names);
}
