#include "head/office.h"

#include <stdlib.h>

#include "head/services.h"
#include "head/state.h"
#include "util/clock.h"

/* A request whose reply has yet to pass through here. */
struct receipt_due {
	LIST_ENTRY(receipt_due) in_office;
	struct head *head;
	struct sender from;
	struct address to;
	/* If it is our own. */
	struct event *timer;
	post_reply_fn *done;
	void *context;
};

static struct address own_address(const struct head *head)
{
	return (struct address){ head->family.step, POST_HEAD };
}

static struct receipt_due *find_due(const struct head *head, struct sender from)
{
	struct receipt_due *due;

	LIST_FOREACH(due, &head->office.due, in_office)
		if (due->from.id == from.id && address_equals(due->from.address, from.address))
			break;
	return due;
}

static struct receipt_due *add_due(struct head *head, struct sender from, struct address to)
{
	struct receipt_due *due = malloc(sizeof(*due));

	if (due) {
		*due = (struct receipt_due){ .head = head, .from = from, .to = to };
		LIST_INSERT_HEAD(&head->office.due, due, in_office);
	}
	return due;
}

static void settle(struct head *head, const struct letter *reply)
{
	struct receipt_due *due = find_due(head, (struct sender){ reply->to, reply->from.id });
	struct reader body = reader_of(reply->body);

	if (!due)
		return;
	LIST_REMOVE(due, in_office);
	event_discard(due->timer);
	if (due->done)
		due->done(due->context, reply->status, &body);
	free(due);
}

static void serve(struct head *head, const struct letter *letter)
{
	struct reader body = reader_of(letter->body);

	if (head_services[letter->kind])
		head_services[letter->kind](head, letter->from, &body);
	else
		office_reply(head, letter->from, POST_UNSUPPORTED, NULL);
}

static bool pass_to_agents(struct head *head, const struct letter *letter)
{
	const uint32_t count = head->plan->layout->node_count;
	struct writer message = { 0 };
	bool passed = false;

	letter_write(letter, &message);
	if (letter->to.node < count)
		passed = seat_deliver(&head->seats[letter->to.node], writer_bytes(&message));
	for (dconn_node node = 0; letter->to.node == POST_ALL && node < count; node++)
		seat_deliver(&head->seats[node], writer_bytes(&message));
	writer_free(&message);
	return passed;
}

static bool pass_on(struct head *head, const struct letter *letter)
{
	return letter->to.step == head->family.step ? pass_to_agents(head, letter)
						    : family_pass(head, letter);
}

static void pass_request(struct head *head, const struct letter *letter)
{
	if (!find_due(head, letter->from) && !add_due(head, letter->from, letter->to))
		office_reply(head, letter->from, POST_NO_ROOM, NULL);
	else if (!pass_on(head, letter))
		office_reply(head, letter->from, POST_UNREACHABLE, NULL);
}

static void route_reply(struct head *head, const struct letter *reply)
{
	settle(head, reply);
	if (!address_equals(reply->to, own_address(head)))
		pass_on(head, reply);
}

void office_route(struct head *head, struct letter letter)
{
	if (letter.to.step == POST_ALL && head->family.step == POST_ROOT) {
		family_pass(head, &letter);
		letter.to.step = POST_ROOT;
	}
	if (letter.to.step == POST_OWN_STEP)
		letter.to.step = head->family.step;
	if (letter.kind == POST_REPLY)
		route_reply(head, &letter);
	else if (address_equals(letter.to, own_address(head)))
		serve(head, &letter);
	else if (letter_is_request(&letter))
		pass_request(head, &letter);
	else
		pass_on(head, &letter);
}

/* Makes the letter ours, with this body. False if that is lost for want of memory. */
static bool sign(struct head *head, struct letter *letter, struct writer *body)
{
	letter->from.address = own_address(head);
	if (body)
		letter->body = writer_bytes(body);
	if (body && !letter->body.data)
		head_end_for_memory(head);
	return !body || letter->body.data;
}

static void send_letter(struct head *head, struct letter letter, struct writer *body)
{
	if (sign(head, &letter, body))
		office_route(head, letter);
	if (body)
		writer_free(body);
}

static void on_timeout(evutil_socket_t fd, short what, void *argument)
{
	const struct receipt_due *due = argument;

	office_reply(due->head, due->from, POST_TIMED_OUT, NULL);
}

void office_ask(struct head *head, struct address to, enum post_kind kind, struct writer *body,
		unsigned timeout_ms, post_reply_fn *done, void *context)
{
	struct sender from = { own_address(head), 0 };
	struct receipt_due *due;

	while (!from.id)
		from.id = ++head->office.last_id;
	if (to.step == POST_OWN_STEP)
		to.step = head->family.step;
	due = add_due(head, from, to);
	if (!due) {
		if (body)
			writer_free(body);
		done(context, POST_NO_ROOM, &(struct reader){ .failed = true });
		return;
	}
	due->done = done;
	due->context = context;
	due->timer = timeout_ms ? evtimer_new(head->worker.events, on_timeout, due) : NULL;
	if (due->timer)
		timer_start(due->timer, timeout_ms);
	else if (timeout_ms)
		head_end_for_memory(head);
	send_letter(head, (struct letter){ .to = to, .from = from, .kind = kind }, body);
}

void office_tell(struct head *head, struct address to, enum post_kind kind, struct writer *body)
{
	send_letter(head, (struct letter){ .to = to, .kind = kind }, body);
}

void office_reply(struct head *head, struct sender to, enum post_status status, struct writer *body)
{
	struct letter reply = { .to = to.address, .from.id = to.id, .status = status };

	if (to.id && sign(head, &reply, body))
		route_reply(head, &reply);
	if (body)
		writer_free(body);
}

static const struct receipt_due *find_doomed(const struct head *head, struct address gone)
{
	const struct receipt_due *due;

	LIST_FOREACH(due, &head->office.due, in_office)
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow LIST_REMOVE
		if ((gone.step == POST_ALL || gone.step == due->to.step) &&
		    (gone.node == POST_ALL || gone.node == due->to.node))
			break;
	return due;
}

void office_on_gone(struct head *head, struct address gone)
{
	const struct receipt_due *due;

	while ((due = find_doomed(head, gone)))
		office_reply(head, due->from, POST_UNREACHABLE, NULL);
}
