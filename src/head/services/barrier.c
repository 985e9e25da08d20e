#include "head/services/barrier.h"

#include "head/spawn/children.h"
#include "head/spawn/job_table.h"
#include "util/clock.h"

struct barrier {
	LIST_ENTRY(barrier) at_root;
	struct head *head;
	uint64_t token; /* of the first to arrive */
	struct event *deadline;
	struct rpc_sender *arrivals;
	uint32_t arrival_count, node_count;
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
		if (barrier->arrivals[i].address.step == step)
			return true;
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
		    (connects || has_come(barrier, child->parent_step)))
			child->is_connected = connects;
}

static void finish(struct barrier *barrier, enum rpc_status status)
{
	LIST_REMOVE(barrier, at_root);
	if (status == RPC_OK)
		note_connections(barrier);
	for (uint32_t i = 0; i < barrier->arrival_count; i++) {
		struct writer body = { 0 };

		write_u64(&body, barrier->token);
		rpc_reply(&barrier->head->rpc, barrier->arrivals[i], status, &body);
	}
	event_discard(barrier->deadline);
	free(barrier->arrivals);
	free(barrier);
}

static void on_deadline(evutil_socket_t fd, short what, void *barrier)
{
	finish(barrier, RPC_TIMED_OUT);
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
		.deadline = must(evtimer_new(head->system.events, on_deadline, barrier)),
		.arrivals = must(calloc(node_count, sizeof(*barrier->arrivals))),
		.node_count = node_count,
		.name_size = name.size,
	};
	memcpy(barrier->name, name.data, name.size);
	LIST_INSERT_HEAD(&head->barriers, barrier, at_root);
	return barrier;
}

static struct barrier *find_barrier(const struct head *head, struct bytes name)
{
	struct barrier *barrier;

	LIST_FOREACH(barrier, &head->barriers, at_root)
		if (barrier->name_size == name.size &&
		    memcmp(barrier->name, name.data, name.size) == 0)
			break;
	return barrier;
}

/* A node that is here already gave up waiting, and tries again. */
static void add_arrival(struct barrier *barrier, struct rpc_sender from)
{
	uint32_t place = 0;

	while (place < barrier->arrival_count &&
	       !rpc_address_equals(barrier->arrivals[place].address, from.address))
		place++;
	if (place < barrier->arrival_count)
		rpc_reply(&barrier->head->rpc, barrier->arrivals[place], RPC_TIMED_OUT, NULL);
	else
		barrier->arrival_count++;
	barrier->arrivals[place] = from;
}

void barrier_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const unsigned timeout_ms = read_u32(body);
	const uint64_t token = read_u64(body);
	const bool is_whole = read_u8(body);
	struct barrier *barrier = body->failed ? NULL : find_barrier(head, body->rest);
	enum rpc_status status = body->failed ? RPC_MALFORMED : RPC_OK;

	if (!barrier && status == RPC_OK)
		barrier = open_barrier(head, body->rest, token, &status);
	if (!barrier) {
		rpc_reply(&head->rpc, from, status, NULL);
		return;
	}
	add_arrival(barrier, from);
	if (!is_whole)
		finish(barrier, RPC_UNREACHABLE);
	else if (barrier->arrival_count == barrier->node_count)
		finish(barrier, RPC_OK);
	else if (timeout_ms && !evtimer_pending(barrier->deadline, NULL))
		timer_start(barrier->deadline, timeout_ms);
}

/* It has failed on that node, so it must on all. */
void barrier_cancel(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct barrier *barrier;

	LIST_FOREACH(barrier, &head->barriers, at_root) {
		for (uint32_t i = 0; i < barrier->arrival_count; i++) {
			if (rpc_sender_equals(barrier->arrivals[i], from)) {
				finish(barrier, RPC_TIMED_OUT);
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
		if (status != RPC_OK)
			finish(barrier, status);
	}
}

void barrier_on_ranks_ended(struct head *head, struct rpc_sender from, struct reader *body)
{
	const struct known_step *known = job_table_find(head, from.address.step);

	while (known && body->rest.size && !body->failed) {
		const uint32_t rank = read_below(body, known->info.layout.rank_count);

		known->has_ended[rank] |= !body->failed;
	}
	barrier_fail_doomed(head);
}
