#include "lib/progress/control_queue.h"

#include "lib/backend/relay.h"
#include "lib/progress/bypass.h"
#include "lib/progress/connect.h"
#include "lib/progress/silence.h"
#include "util/clock.h"

/* A control message that was checked on arrival, with the bytes that it points into. */
struct arrival {
	STAILQ_ENTRY(arrival) in_order;
	struct peer *from;
	struct control_msg msg;
	uint8_t bytes[];
};

struct control_queue {
	struct event *wake;
	pthread_mutex_t lock;
	STAILQ_HEAD(, arrival) arrivals;
};

static struct arrival *take_arrival(struct control_queue *queue)
{
	struct arrival *arrival;

	pthread_mutex_lock(&queue->lock);
	arrival = STAILQ_FIRST(&queue->arrivals);
	if (arrival)
		STAILQ_REMOVE_HEAD(&queue->arrivals, in_order);
	pthread_mutex_unlock(&queue->lock);
	return arrival;
}

static void apply_to_wireup(struct peer *from, const struct control_msg *msg)
{
	static const enum wireup_event_kind events[CONTROL_KINDS] = {
		[CONTROL_REQUEST] = WIREUP_REQUEST,
		[CONTROL_CLOSED] = WIREUP_PEER_CLOSED,
		[CONTROL_FAILED] = WIREUP_PEER_FAILED,
		[CONTROL_PRE_REQUEST] = WIREUP_PRE_REQUEST,
	};
	const bool has_reason = msg->kind == CONTROL_CLOSED || msg->kind == CONTROL_FAILED;
	struct connect_input input = {
		.event = { events[msg->kind], .theirs = msg->ours, .mine = msg->yours },
		.route_name = msg->text,
		.address = msg->bytes,
		.failure =
			msg->kind == CONTROL_FAILED ? (enum failure)msg->number : FAILURE_OF_ROUTE,
		.why = has_reason ? msg->text : "an earlier connect failed",
	};

	connect_apply(from, input);
}

static void apply_to_relay(struct peer *from, const struct control_msg *piece)
{
	if (!relay_on_piece(from->dc, from->node, piece))
		connect_on(from, WIREUP_DROPPED, "no memory for a message");
}

static void apply(struct peer *from, const struct control_msg *msg)
{
	if (msg->kind == CONTROL_RELAY)
		apply_to_relay(from, msg);
	else if (msg->kind == CONTROL_BYPASS)
		bypass_on_piece(from, msg);
	else if (msg->kind == CONTROL_CHECK)
		silence_on_check(from, msg);
	else if (msg->kind == CONTROL_ALIVE)
		silence_on_alive(from, msg);
	else
		apply_to_wireup(from, msg);
}

void control_queue_drain(struct control_queue *queue)
{
	struct arrival *arrival;

	while ((arrival = take_arrival(queue))) {
		apply(arrival->from, &arrival->msg);
		free(arrival);
	}
}

static void on_wake(evutil_socket_t fd, short what, void *queue)
{
	control_queue_drain(queue);
}

dconn_status dconn_sideband_input(struct dconn *dc, const void *data, size_t size)
{
	struct control_queue *queue = dc->control_queue;
	struct arrival *arrival;
	dconn_node from;

	if (!data || size > (size_t)2 * DCONN_MAX_ADDRESS)
		return DCONN_EINVAL;
	arrival = malloc(sizeof(*arrival) + size);
	if (!arrival)
		return DCONN_ENOMEM;
	memcpy(arrival->bytes, data, size);
	if (!control_decode(dc, (struct bytes){ arrival->bytes, size }, &from, &arrival->msg)) {
		free(arrival);
		return DCONN_EINVAL;
	}
	arrival->from = peer_get(dc, from);
	if (!arrival->from) {
		free(arrival);
		return DCONN_ENOMEM;
	}
	pthread_mutex_lock(&queue->lock);
	STAILQ_INSERT_TAIL(&queue->arrivals, arrival, in_order);
	pthread_mutex_unlock(&queue->lock);
	event_active(queue->wake, 0, 0);
	return DCONN_OK;
}

struct control_queue *control_queue_create(struct dconn *dc)
{
	struct control_queue *queue = malloc(sizeof(*queue));

	if (!queue)
		return NULL;
	queue->wake = event_new(dc->events, -1, 0, on_wake, queue);
	if (!queue->wake) {
		free(queue);
		return NULL;
	}
	pthread_mutex_init(&queue->lock, NULL);
	STAILQ_INIT(&queue->arrivals);
	return queue;
}

void control_queue_destroy(struct control_queue *queue)
{
	struct arrival *arrival;

	if (!queue)
		return;
	while ((arrival = take_arrival(queue)))
		free(arrival);
	event_free(queue->wake);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}
