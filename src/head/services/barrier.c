#include "head/services/barrier.h"

#include "head/services/step_search.h"
#include "head/spawn/children.h"
#include "head/spawn/job_table.h"
#include "util/clock.h"

struct arrival {
	struct rpc_sender from;
	bool has_limit;
};

struct barrier {
	LIST_ENTRY(barrier) at_root; /* newest first */
	struct head *head;
	uint64_t token; /* of the first to arrive */
	struct alarm deadline;
	struct arrival *arrivals;
	uint32_t arrival_count, node_count;
	uint32_t unconfirmed;    /* open TOPIC_CONFIRM requests, which point to the barrier */
	enum rpc_status failure; /* once it is not RPC_OK, each node is answered as it comes */
	bool is_listed;
	size_t name_size;
	uint8_t name[]; /* its purpose, and each step with its ranks */
};

static struct bytes name_of(const struct barrier *barrier)
{
	return (struct bytes){ barrier->name, barrier->name_size };
}

static enum rpc_status count_nodes_of(const struct known_step *known, const struct rank_set *ranks,
				      uint32_t *count)
{
	const struct layout *layout = &known->info.layout;
	bool *takes_part = must(calloc(layout->node_count, sizeof(*takes_part)));
	enum rpc_status status = RPC_OK;

	for (uint32_t i = 0; status == RPC_OK && i < ranks->run_count; i++) {
		for (uint32_t rank = ranks->runs[i].first; rank < ranks->runs[i].end; rank++) {
			*count += !takes_part[layout->node_of[rank]];
			takes_part[layout->node_of[rank]] = true;
			if (known->has_ended[rank])
				status = RPC_UNREACHABLE;
		}
	}
	free(takes_part);
	return status;
}

/* RPC_OK if all participants may still come. */
static enum rpc_status count_nodes(const struct head *head, struct bytes name, uint32_t *count)
{
	struct reader reader = reader_of(name);
	enum rpc_status status = RPC_OK;

	*count = 0;
	read_text(&reader);
	while (status == RPC_OK && reader.rest.size && !reader.failed) {
		const struct known_step *known = job_table_find(head, read_u32(&reader));
		struct rank_set ranks;

		if (!known)
			return RPC_UNREACHABLE;
		rank_set_read(&ranks, &reader, known->info.layout.rank_count);
		if (!reader.failed)
			status = count_nodes_of(known, &ranks, count);
		rank_set_free(&ranks);
	}
	return reader.failed || !*count ? RPC_MALFORMED : status;
}

static bool has_come(const struct barrier *barrier, uint32_t step)
{
	for (uint32_t i = 0; i < barrier->arrival_count; i++)
		if (barrier->arrivals[i].from.address.step == step)
			return true;
	return false;
}

static bool has_relative_come(const struct barrier *barrier, uint32_t step)
{
	for (uint32_t i = 0; i < barrier->arrival_count; i++) {
		const uint32_t other = barrier->arrivals[i].from.address.step;

		if (other != step && !rpc_is_outside(other))
			return true;
	}
	return false;
}

/* A step that has disconnected from its parent may fail without taking the family along. */
static void note_connections(const struct barrier *barrier)
{
	struct reader reader = reader_of(name_of(barrier));
	const char *purpose = read_text(&reader);
	const bool connects = strcmp(purpose, PURPOSE_CONNECT) == 0;
	struct child *child;

	if (!connects && strcmp(purpose, PURPOSE_DISCONNECT) != 0)
		return;
	LIST_FOREACH(child, &barrier->head->children, of_root)
		if (has_come(barrier, child->link.step) &&
		    (connects ? has_relative_come(barrier, child->link.step)
			      : has_come(barrier, child->parent_step)))
			child->is_connected = connects;
}

static void answer_all(const struct barrier *barrier)
{
	for (uint32_t i = 0; i < barrier->arrival_count; i++) {
		struct writer body = { 0 };

		write_u64(&body, barrier->token);
		rpc_reply(&barrier->head->rpc, barrier->arrivals[i].from, barrier->failure, &body);
	}
}

static void fail(struct barrier *barrier, enum rpc_status status)
{
	if (barrier->failure != RPC_OK)
		return;
	barrier->failure = status;
	answer_all(barrier);
}

static void drop(struct barrier *barrier)
{
	if (barrier->is_listed) {
		LIST_REMOVE(barrier, at_root);
		event_discard(barrier->deadline.timer);
	}
	barrier->is_listed = false;
	if (!barrier->unconfirmed) {
		free(barrier->arrivals);
		free(barrier);
	}
}

/* Ends it, unless it has yet to hear from a node. */
static void settle(struct barrier *barrier)
{
	if (barrier->is_listed && (barrier->arrival_count < barrier->node_count ||
				   (barrier->unconfirmed && barrier->failure == RPC_OK)))
		return;
	if (barrier->failure == RPC_OK) {
		note_connections(barrier);
		answer_all(barrier);
	}
	drop(barrier);
}

static void on_deadline(evutil_socket_t fd, short what, void *barrier)
{
	fail(barrier, RPC_TIMED_OUT);
	settle(barrier);
}

static void on_confirmed(void *context, enum rpc_status status, struct reader *body)
{
	struct barrier *barrier = context;

	barrier->unconfirmed--;
	if (status != RPC_OK)
		fail(barrier, RPC_UNREACHABLE);
	settle(barrier);
}

static void ask_to_confirm(struct barrier *barrier)
{
	for (uint32_t i = 0; i < barrier->arrival_count; i++) {
		if (barrier->arrivals[i].has_limit) {
			barrier->unconfirmed++;
			rpc_call(&barrier->head->rpc, barrier->arrivals[i].from.address,
				 TOPIC_CONFIRM, NULL, 0, on_confirmed, barrier);
		}
	}
}

/* NULL, with the reason, unless all participants may still come. */
static struct barrier *open_barrier(struct head *head, struct bytes name, uint64_t token,
				    enum rpc_status *status)
{
	struct barrier *barrier;
	uint32_t node_count;

	*status = count_nodes(head, name, &node_count);
	if (*status != RPC_OK)
		return NULL;
	barrier = must(malloc(sizeof(*barrier) + name.size));
	*barrier = (struct barrier){
		.head = head,
		.token = token,
		.deadline = { must(evtimer_new(head->system.events, on_deadline, barrier)), 0 },
		.arrivals = must(calloc(node_count, sizeof(*barrier->arrivals))),
		.node_count = node_count,
		.is_listed = true,
		.name_size = name.size,
	};
	memcpy(barrier->name, name.data, name.size);
	LIST_INSERT_HEAD(&head->barriers, barrier, at_root);
	return barrier;
}

static bool awaits(const struct barrier *barrier, struct rpc_address node)
{
	for (uint32_t i = 0; i < barrier->arrival_count; i++)
		if (rpc_address_equals(barrier->arrivals[i].from.address, node))
			return false;
	return barrier->arrival_count < barrier->node_count;
}

/* The oldest of that name which the node has yet to join. */
static struct barrier *find_barrier(const struct head *head, struct bytes name,
				    struct rpc_address node)
{
	struct barrier *barrier, *oldest = NULL;

	LIST_FOREACH(barrier, &head->barriers, at_root)
		if (barrier->name_size == name.size &&
		    memcmp(barrier->name, name.data, name.size) == 0 && awaits(barrier, node))
			oldest = barrier;
	return oldest;
}

void barrier_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const unsigned timeout_ms = read_u32(body);
	const uint64_t token = read_u64(body);
	const enum rpc_status own_status = read_below(body, RPC_STATUSES);
	struct barrier *barrier =
		body->failed ? NULL : find_barrier(head, body->rest, from.address);
	enum rpc_status status = body->failed ? RPC_MALFORMED : RPC_OK;

	if (!barrier && status == RPC_OK)
		barrier = open_barrier(head, body->rest, token, &status);
	if (!barrier) {
		rpc_reply(&head->rpc, from, status, NULL);
		return;
	}
	barrier->arrivals[barrier->arrival_count++] = (struct arrival){ from, timeout_ms != 0 };
	if (barrier->failure != RPC_OK)
		rpc_reply(&head->rpc, from, barrier->failure, NULL);
	else if (own_status != RPC_OK)
		fail(barrier, own_status);
	else if (barrier->arrival_count == barrier->node_count)
		ask_to_confirm(barrier);
	if (timeout_ms)
		alarm_ring_by(&barrier->deadline, clock_ms() + timeout_ms);
	settle(barrier);
}

/* It has failed on that node, so it must on all. */
void barrier_cancel(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct barrier *barrier;

	LIST_FOREACH(barrier, &head->barriers, at_root) {
		for (uint32_t i = 0; i < barrier->arrival_count; i++) {
			if (rpc_sender_equals(barrier->arrivals[i].from, from)) {
				fail(barrier, RPC_TIMED_OUT);
				settle(barrier);
				return;
			}
		}
	}
}

void barrier_fail_doomed(struct head *head)
{
	for (struct barrier *barrier = LIST_FIRST(&head->barriers), *next; barrier;
	     barrier = next) {
		uint32_t count;
		const enum rpc_status status = count_nodes(head, name_of(barrier), &count);

		next = LIST_NEXT(barrier, at_root);
		if (status != RPC_OK) {
			fail(barrier, status);
			drop(barrier);
		}
	}
}

void barrier_on_ranks_ended(struct head *head, struct rpc_sender from, struct reader *body)
{
	const struct known_step *known = job_table_find(head, from.address.step);

	step_search_on_ranks_ended(head, from.address.step, body->rest);
	if (known)
		job_table_end_ranks(known, body);
	barrier_fail_doomed(head);
}
