#include "head/services/publish.h"

#include "config/limits.h"
#include "head/core/output.h"
#include "head/names/open_mpi_port.h"
#include "head/services/discovery.h"
#include "head/services/name_sharing.h"

#define OUTSIDERS "steps of other jobs and other users cannot be reached"

/* Made on first use. */
struct names {
	struct name_sharing sharing;       /* with the store */
	TAILQ_HEAD(, name_waiter) waiters; /* oldest first */
	size_t waiters_size;               /* at most MAX_PUBLISHED */
	struct event *notice;              /* of a long wait; NULL once it is given */
	bool has_warned_of_port;
};

/* Of the step whose port a client of Open MPI waits at. */
enum server_state {
	SERVER_UNTRIED,
	SERVER_UNKNOWN, /* the port fits no step that we can name */
	SERVER_RUNS,
	SERVER_SOUGHT, /* it is not among the steps that we know, so Slurm lists them again */
};

struct name_waiter {
	TAILQ_ENTRY(name_waiter) by_age;
	struct head *head;
	struct rpc_sender from;
	uint64_t since_ms;
	struct port_key port; /* of its first key */
	enum server_state server;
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

static const char *first_key(const struct name_call *call)
{
	struct reader items = reader_of(call->items);
	struct name_item item;

	return name_item_next(&items, &item) ? item.key : "";
}

static uint32_t count_keys(const struct name_call *call)
{
	struct reader items = reader_of(call->items);
	struct name_item item;
	uint32_t count = 0;

	while (name_item_next(&items, &item))
		count++;
	return count;
}

/* A lookup that does not wait for a name still waits to learn what the other steps have. */
static bool is_ready(struct head *head, const struct name_call *call)
{
	struct name_sharing *sharing = &head->names->sharing;
	const uint32_t found = name_store_count(&sharing->store, call);

	if (found >= (call->awaited ? call->awaited : count_keys(call)))
		return true;
	if (!name_range_is_shared(call->range))
		return !call->awaited;
	name_sharing_start(sharing);
	return !call->awaited && name_sharing_is_complete(sharing);
}

/*
 * Open MPI's MPI_Comm_connect would wait ten minutes for a server that has ended. The port must
 * match some step of the job first, since a later release may have another hash.
 */
static void fail_if_server_is_gone(struct name_waiter *waiter)
{
	struct head *head = waiter->head;
	const struct name_party *client = &waiter->call.caller;

	if (waiter->port.side != PORT_ACCEPT)
		return;
	if (discovery_knows_port_job(head, waiter->port.job)) {
		waiter->server = SERVER_RUNS;
	} else if (waiter->server == SERVER_RUNS ||
		   (waiter->server == SERVER_UNTRIED &&
		    port_job_is_near(waiter->port.job, client->nspace))) {
		waiter->server = SERVER_SOUGHT;
		discovery_start(head);
	} else if (waiter->server == SERVER_UNTRIED) {
		waiter->server = SERVER_UNKNOWN;
	}
	if (waiter->server != SERVER_SOUGHT || !discovery_is_over(head))
		return;
	if (!head->names->has_warned_of_port)
		head_say(head,
			 "rank %u of %s connects to a port that no running step of its job has "
			 "opened; " OUTSIDERS,
			 client->rank, client->nspace);
	head->names->has_warned_of_port = true;
	fail(waiter, RPC_UNREACHABLE);
}

static bool may_await_outsider(const struct name_waiter *waiter)
{
	return waiter->call.awaited && name_range_is_shared(waiter->call.range) &&
	       waiter->server != SERVER_RUNS;
}

static void on_notice(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;
	const struct name_waiter *waiter = TAILQ_FIRST(&head->names->waiters);

	while (waiter && !may_await_outsider(waiter))
		waiter = TAILQ_NEXT(waiter, by_age);
	if (!waiter)
		return;
	if (clock_ms() < waiter->since_ms + LIMIT_SLOW_START_MS) {
		timer_start(head->names->notice,
			    clock_ms_until(waiter->since_ms + LIMIT_SLOW_START_MS));
		return;
	}
	head_say(head,
		 "rank %u of %s has waited %u s for a step of its job to publish "
		 "\"%.100s\"; " OUTSIDERS,
		 waiter->call.caller.rank, waiter->call.caller.nspace, LIMIT_SLOW_START_MS / 1000,
		 first_key(&waiter->call));
	event_free(head->names->notice);
	head->names->notice = NULL;
}

static bool answer_if_ready(struct head *head, struct rpc_sender from, const struct name_call *call)
{
	struct writer answer = { 0 };
	enum rpc_status status;

	if (!is_ready(head, call))
		return false;
	status = name_store_lookup(&head->names->sharing.store, call, &answer);
	rpc_reply(&head->rpc, from, status, &answer);
	if (port_key_of(first_key(call)).side == PORT_CONNECT) /* it is now that client's turn */
		head_review_soon(head);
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
	*waiter = (struct name_waiter){
		.head = head, .from = from, .since_ms = clock_ms(), .size = size
	};
	memcpy(waiter->message, message.data, message.size);
	copy = reader_of((struct bytes){ waiter->message, message.size });
	waiter->call = call_from(from, &copy);
	TAILQ_INSERT_TAIL(&head->names->waiters, waiter, by_age);
	head->names->waiters_size += size;
	waiter->port = port_key_of(first_key(&waiter->call));
	if (waiter->port.side == PORT_ACCEPT)
		head_review_soon(head);
	if (head->names->notice && !evtimer_pending(head->names->notice, NULL))
		timer_start(head->names->notice, LIMIT_SLOW_START_MS);
	if (waiter->call.timeout_ms) {
		waiter->deadline = must(evtimer_new(head->system.events, on_deadline, waiter));
		timer_start(waiter->deadline, waiter->call.timeout_ms);
	}
}

void publish_review(struct head *head)
{
	if (!head->names)
		return;
	name_sharing_review(&head->names->sharing);
	for (struct name_waiter *waiter = TAILQ_FIRST(&head->names->waiters), *next; waiter;
	     waiter = next) {
		next = TAILQ_NEXT(waiter, by_age);
		if (answer_if_ready(head, waiter->from, &waiter->call))
			free_waiter(waiter);
		else
			fail_if_server_is_gone(waiter);
	}
}

static void change(struct head *head, struct rpc_sender from, const struct name_call *call)
{
	struct name_sharing *sharing = &head->names->sharing;
	const enum rpc_status status = call->verb == NAME_PUBLISH
					       ? name_store_publish(&sharing->store, call)
					       : name_store_unpublish(&sharing->store, call);

	if (status != RPC_OK || !name_range_is_shared(call->range)) {
		rpc_reply(&head->rpc, from, status, NULL);
	} else {
		if (call->verb == NAME_PUBLISH)
			name_sharing_start(sharing);
		name_sharing_reply(sharing, from);
	}
	publish_review(head);
}

static void open_names(struct head *head)
{
	if (head->names)
		return;
	head->names = NEW(struct names,
			  .notice = must(evtimer_new(head->system.events, on_notice, head)));
	name_sharing_init(&head->names->sharing, head);
	TAILQ_INIT(&head->names->waiters);
}

void publish_on_shared(struct head *head, struct rpc_sender from, struct reader *body)
{
	open_names(head);
	name_sharing_receive(&head->names->sharing, from, body);
	publish_review(head);
}

static void on_caller_gone(struct head *head, struct rpc_sender from,
			   const struct name_party *process)
{
	name_store_end_process(&head->names->sharing.store, process);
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

	open_names(head);
	if (!reader_done(body))
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
	else if (call.verb == NAME_PUBLISH || call.verb == NAME_UNPUBLISH)
		change(head, from, &call);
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
	name_store_end_step(&head->names->sharing.store, step);
	head_review_soon(head);
}

void publish_close(struct head *head)
{
	publish_on_step_ended(head, RPC_ALL);
	if (!head->names)
		return;
	name_sharing_free(&head->names->sharing);
	event_discard(head->names->notice);
	free(head->names);
}
