#include "head/services/publish.h"

#include <stdlib.h>

#include "head/state.h"
#include "util/clock.h"

struct name_waiter {
	LIST_ENTRY(name_waiter) at_desk;
	struct head *head;
	struct sender from;
	struct event *deadline;
	struct name_call call; /* points into `letter` */
	size_t size;
	uint8_t letter[];
};

static struct name_call call_from(struct sender from, struct reader *body)
{
	struct name_call call = name_call_read(body);

	call.caller.step = from.address.step;
	return call;
}

static void free_waiter(struct name_waiter *waiter)
{
	LIST_REMOVE(waiter, at_desk);
	waiter->head->names.waiters_size -= waiter->size;
	event_discard(waiter->deadline);
	free(waiter);
}

static void turn_away(struct name_waiter *waiter, enum post_status status)
{
	office_reply(waiter->head, waiter->from, status, NULL);
	free_waiter(waiter);
}

/* The limit is kept here, so that no name is used up by a lookup that has given up. */
static void on_deadline(evutil_socket_t fd, short what, void *waiter)
{
	turn_away(waiter, POST_TIMED_OUT);
}

static bool answer_if_ready(struct head *head, struct sender from, const struct name_call *call)
{
	struct writer answer = { 0 };
	enum post_status status;

	if (name_store_count(&head->names.store, call) < call->awaited)
		return false;
	status = name_store_lookup(&head->names.store, call, &answer);
	office_reply(head, from, status, &answer);
	return true;
}

static void queue_up(struct name_desk *desk, struct name_waiter *waiter)
{
	struct name_waiter *last = LIST_FIRST(&desk->waiters);

	while (last && LIST_NEXT(last, at_desk))
		last = LIST_NEXT(last, at_desk);
	if (last)
		LIST_INSERT_AFTER(last, waiter, at_desk);
	else
		LIST_INSERT_HEAD(&desk->waiters, waiter, at_desk);
	desk->waiters_size += waiter->size;
}

static void hold(struct head *head, struct sender from, struct bytes letter)
{
	const size_t size = sizeof(struct name_waiter) + letter.size;
	struct name_waiter *waiter =
		size <= MAX_PUBLISHED - head->names.waiters_size ? malloc(size) : NULL;
	struct reader copy;

	if (!waiter) {
		office_reply(head, from, POST_NO_ROOM, NULL);
		return;
	}
	*waiter = (struct name_waiter){ .head = head, .from = from, .size = size };
	memcpy(waiter->letter, letter.data, letter.size);
	copy = reader_of((struct bytes){ waiter->letter, letter.size });
	waiter->call = call_from(from, &copy);
	queue_up(&head->names, waiter);
	if (!waiter->call.timeout_ms)
		return;
	waiter->deadline = evtimer_new(head->worker.events, on_deadline, waiter);
	if (waiter->deadline)
		timer_start(waiter->deadline, waiter->call.timeout_ms);
	else
		turn_away(waiter, POST_NO_ROOM);
}

static void publish(struct head *head, struct sender from, const struct name_call *call)
{
	office_reply(head, from, name_store_publish(&head->names.store, call), NULL);
	for (struct name_waiter *waiter = LIST_FIRST(&head->names.waiters), *next; waiter;
	     waiter = next) {
		next = LIST_NEXT(waiter, at_desk);
		if (answer_if_ready(head, waiter->from, &waiter->call))
			free_waiter(waiter);
	}
}

static void bid_farewell(struct head *head, struct sender from, const struct name_party *process)
{
	name_store_end_process(&head->names.store, process);
	for (struct name_waiter *waiter = LIST_FIRST(&head->names.waiters), *next; waiter;
	     waiter = next) {
		next = LIST_NEXT(waiter, at_desk);
		if (name_party_equal(&waiter->call.caller, process))
			turn_away(waiter, POST_NOT_FOUND);
	}
	office_reply(head, from, POST_OK, NULL);
}

void name_desk_serve(struct head *head, struct sender from, struct reader *body)
{
	const struct bytes letter = body->rest;
	const struct name_call call = call_from(from, body);

	if (!reader_done(body))
		office_reply(head, from, POST_MALFORMED, NULL);
	else if (call.verb == NAME_PUBLISH)
		publish(head, from, &call);
	else if (call.verb == NAME_UNPUBLISH)
		office_reply(head, from, name_store_unpublish(&head->names.store, &call), NULL);
	else if (call.verb == NAME_FAREWELL)
		bid_farewell(head, from, &call.caller);
	else if (!answer_if_ready(head, from, &call))
		hold(head, from, letter);
}

static void free_waiters(struct name_desk *desk, uint32_t step)
{
	for (struct name_waiter *waiter = LIST_FIRST(&desk->waiters), *next; waiter;
	     waiter = next) {
		next = LIST_NEXT(waiter, at_desk);
		if (step == POST_ALL || step == waiter->from.address.step)
			free_waiter(waiter);
	}
}

void name_desk_on_step_ended(struct name_desk *desk, uint32_t step)
{
	free_waiters(desk, step);
	name_store_end_step(&desk->store, step);
}

void name_desk_clear(struct name_desk *desk)
{
	free_waiters(desk, POST_ALL);
	name_store_clear(&desk->store);
}
