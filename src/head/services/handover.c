#include "head/services/handover.h"

#include "config/limits.h"
#include "head/core/router.h"
#include "rpc/handover.h"
#include "util/clock.h"

/* Of all nodes together. Past it, a get of the data that did not fit has an error. */
#define MOST_BYTES (UINT64_C(4) << 30)

enum data_state {
	DATA_NONE,
	DATA_OFFERED,
	DATA_WHOLE,
	DATA_REFUSED,
};

struct held_get {
	LIST_ENTRY(held_get) on_node;
	struct head *head;
	struct rpc_sender from;
	uint32_t rank, least_version;
	struct event *deadline; /* the monitor may die before it has sent the data */
};

struct left_behind {
	struct writer messages, data;
	enum data_state state;
	LIST_HEAD(, held_get) gets;

	/* While its offer is unanswered. */
	struct rpc_sender offer;
	uint64_t offered_ms;
	TAILQ_ENTRY(left_behind) by_age;
};

struct handovers {
	uint64_t bytes;
	TAILQ_HEAD(, left_behind) offers;
	struct event *review; /* while there are any */
	struct left_behind nodes[];
};

static void review_offers(evutil_socket_t fd, short what, void *argument);

static struct left_behind *left_by(struct head *head, dconn_node node)
{
	const size_t size = head->plan->layout->node_count * sizeof(struct left_behind);

	if (!head->handovers) {
		head->handovers = must(calloc(1, sizeof(struct handovers) + size));
		head->handovers->review =
			must(evtimer_new(head->system.events, review_offers, head));
		TAILQ_INIT(&head->handovers->offers);
	}
	return &head->handovers->nodes[node];
}

/* As the rank's agent would have. */
static void answer(struct head *head, const struct held_get *get)
{
	struct left_behind *left = left_by(head, head->plan->layout->node_of[get->rank]);
	enum rpc_status status = left->state == DATA_REFUSED ? RPC_NO_ROOM : RPC_NOT_FOUND;
	struct reader data = reader_of(must_write(&left->data));
	struct writer reply = { 0 };

	while (data.rest.size && !data.failed && !reply.buffer) {
		const uint32_t rank = read_u32(&data), version = read_u32(&data);
		const struct bytes record = read_bytes(&data);

		if (rank != get->rank || data.failed)
			continue;
		write_raw(&reply, record.data, record.size);
		status = version >= get->least_version ? RPC_OK : status;
	}
	rpc_reply(&head->rpc, get->from, status, &reply);
}

static void forget(struct held_get *get)
{
	LIST_REMOVE(get, on_node);
	event_free(get->deadline);
	free(get);
}

static void settle(struct head *head, struct left_behind *left, enum data_state state)
{
	left->state = state;
	for (struct held_get *get = LIST_FIRST(&left->gets), *next; get; get = next) {
		next = LIST_NEXT(get, on_node);
		answer(head, get);
		forget(get);
	}
}

static void answer_offer(struct head *head, struct left_behind *left, bool is_wanted)
{
	const struct rpc_sender offer = left->offer;

	if (!offer.id)
		return;
	left->offer.id = 0;
	TAILQ_REMOVE(&head->handovers->offers, left, by_age);
	rpc_reply(&head->rpc, offer, is_wanted ? RPC_OK : RPC_NOT_FOUND, NULL);
	if (!is_wanted)
		settle(head, left, DATA_NONE);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct held_get *get = argument;

	rpc_reply(&get->head->rpc, get->from, RPC_FAILED, NULL);
	forget(get);
}

/* The error manager ends the step over such a get, or has its agent fail it. */
static bool is_of_failed_rank(const struct head *head, const struct held_get *get)
{
	const struct rank_exit *exit = evidence_exit_of(head_evidence(head), get->rank);

	return get->from.address.step == head->step && exit && exit->phase != RANK_FINALIZED;
}

void handover_serve_get(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct held_get get = { .head = head,
				.from = from,
				.rank = read_below(body, head->plan->layout->rank_count) };
	struct left_behind *left = left_by(head, head->plan->layout->node_of[get.rank]);
	struct held_get *held;
	uint32_t limit_ms;

	get.least_version = read_u32(body);
	limit_ms = read_u32(body);
	if (!reader_done(body)) {
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
	} else if (is_of_failed_rank(head, &get)) {
		return;
	} else if (left->state != DATA_OFFERED) {
		answer(head, &get);
	} else {
		held = must_copy(&get, sizeof(get));
		held->deadline = must(evtimer_new(head->system.events, on_deadline, held));
		timer_start(held->deadline, limit_ms);
		LIST_INSERT_HEAD(&left->gets, held, on_node);
		answer_offer(head, left, true);
	}
}

void handover_cancel_get(struct head *head, struct rpc_sender from, struct reader *body)
{
	for (dconn_node node = 0; node < head->plan->layout->node_count; node++) {
		for (struct held_get *get = LIST_FIRST(&left_by(head, node)->gets), *next; get;
		     get = next) {
			next = LIST_NEXT(get, on_node);
			if (rpc_sender_equals(get->from, from))
				forget(get);
		}
	}
}

/* A rank that has finalized counts too, since it may init again. */
static bool has_running_task(const struct head *head)
{
	const struct evidence *evidence = head_evidence(head);
	bool has = false;

	for (dconn_node node = 0; node < evidence->layout->node_count && !has; node++)
		has = !evidence_tasks_ended(evidence, node) &&
		      evidence->nodes[node].state != NODE_LOST;
	return has && !head_status(head);
}

/* Most steps end on all nodes together, and their data then never moves. */
static void review_offers(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;
	const bool is_running = has_running_task(head);
	struct left_behind *left;

	while ((left = TAILQ_FIRST(&head->handovers->offers)) &&
	       (!is_running || clock_ms() >= left->offered_ms + LIMIT_OFFER_MS))
		answer_offer(head, left, is_running || !LIST_EMPTY(&head->children));
	if (left)
		timer_start(head->handovers->review, LIMIT_FULL_QUEUE_MS);
}

static void hold_offer(struct head *head, struct left_behind *left, struct rpc_sender from)
{
	if (TAILQ_EMPTY(&head->handovers->offers))
		timer_start(head->handovers->review, 0);
	left->state = DATA_OFFERED;
	left->offer = from;
	left->offered_ms = clock_ms();
	TAILQ_INSERT_TAIL(&head->handovers->offers, left, by_age);
}

static void release(struct head *head, struct writer *writer)
{
	head->handovers->bytes -= writer_size(writer);
	writer_free(writer);
}

static enum rpc_status take_piece(struct head *head, dconn_node node, enum handover_step step,
				  bool is_last, struct bytes piece)
{
	struct left_behind *left = left_by(head, node);
	struct writer *whole = step == HANDOVER_DATA ? &left->data : &left->messages;

	if (head->handovers->bytes + piece.size > MOST_BYTES) {
		release(head, whole);
		if (step == HANDOVER_DATA)
			settle(head, left, DATA_REFUSED);
		return RPC_NO_ROOM;
	}
	head->handovers->bytes += piece.size;
	write_raw(whole, piece.data, piece.size);
	if (is_last && step == HANDOVER_DATA) {
		answer_offer(head, left, true);
		settle(head, left, DATA_WHOLE);
	} else if (is_last) {
		router_import(head, node, must_write(whole), step == HANDOVER_ALL_MESSAGES);
		release(head, whole);
	}
	return RPC_OK;
}

void handover_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const dconn_node node = from.address.node ^ RPC_MONITOR;
	const enum handover_step step = read_u8(body);
	const bool is_last = read_u8(body);

	if (from.address.step != head->step || node >= head->plan->layout->node_count ||
	    step >= HANDOVER_STEPS || body->failed || !from.id ||
	    (step == HANDOVER_OFFER && left_by(head, node)->state != DATA_NONE))
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
	else if (step == HANDOVER_OFFER)
		hold_offer(head, left_by(head, node), from);
	else
		rpc_reply(&head->rpc, from, take_piece(head, node, step, is_last, body->rest),
			  NULL);
}

void handovers_close(struct head *head)
{
	if (!head->handovers)
		return;
	for (dconn_node node = 0; node < head->plan->layout->node_count; node++) {
		struct left_behind *left = left_by(head, node);

		answer_offer(head, left, false);
		settle(head, left, DATA_NONE);
		writer_free(&left->messages);
		writer_free(&left->data);
	}
	event_free(head->handovers->review);
	free(head->handovers);
	head->handovers = NULL;
}
