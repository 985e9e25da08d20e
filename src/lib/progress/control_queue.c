#include "lib/progress/control_queue.h"

#include "lib/progress/connect.h"
#include "lib/backend/relay.h"
#include "util/clock.h"
#include "lib/progress/silence.h"

/* A notice that was checked on arrival, with the bytes that it points into. */
struct arrival {
	STAILQ_ENTRY(arrival) in_order;
	struct peer *from;
	struct notice notice;
	uint8_t bytes[];
};

struct notices {
	struct event *wake;
	pthread_mutex_t lock;
	STAILQ_HEAD(, arrival) arrivals;
};

static struct arrival *take_arrival(struct notices *notices)
{
	struct arrival *arrival;

	pthread_mutex_lock(&notices->lock);
	arrival = STAILQ_FIRST(&notices->arrivals);
	if (arrival)
		STAILQ_REMOVE_HEAD(&notices->arrivals, in_order);
	pthread_mutex_unlock(&notices->lock);
	return arrival;
}

static void apply_to_wireup(struct peer *from, const struct notice *notice)
{
	static const enum wireup_event_kind events[NOTICE_KINDS] = {
		[NOTICE_REQUEST] = WIREUP_REQUEST,
		[NOTICE_CLOSED] = WIREUP_PEER_CLOSED,
		[NOTICE_FAILED] = WIREUP_PEER_FAILED,
		[NOTICE_PRE_REQUEST] = WIREUP_PRE_REQUEST,
	};
	const bool is_news = notice->kind == NOTICE_CLOSED || notice->kind == NOTICE_FAILED;
	struct connect_input input = {
		.event = { events[notice->kind], .theirs = notice->ours, .mine = notice->yours },
		.route_name = notice->text,
		.address = notice->bytes,
		.failure = notice->kind == NOTICE_FAILED ? (enum failure)notice->number
							 : FAILURE_OF_ROUTE,
		.why = is_news ? notice->text : "an earlier connect failed",
	};

	connect_apply(from, input);
}

static void apply_to_relay(struct peer *from, const struct notice *piece)
{
	if (!relay_on_piece(from->dc, from->node, piece))
		connect_on(from, WIREUP_DROPPED, "no memory for a message");
}

static void apply(struct peer *from, const struct notice *notice)
{
	if (notice->kind == NOTICE_RELAY)
		apply_to_relay(from, notice);
	else if (notice->kind == NOTICE_CHECK)
		silence_on_check(from, notice);
	else if (notice->kind == NOTICE_ALIVE)
		silence_on_alive(from, notice);
	else
		apply_to_wireup(from, notice);
}

static void on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct arrival *arrival;

	while ((arrival = take_arrival(argument))) {
		apply(arrival->from, &arrival->notice);
		free(arrival);
	}
}

dconn_status dconn_sideband_input(struct dconn *dc, const void *data, size_t size)
{
	struct notices *notices = dc->notices;
	struct arrival *arrival;
	dconn_node from;

	if (!data || size > (size_t)2 * DCONN_MAX_ADDRESS)
		return DCONN_EINVAL;
	arrival = malloc(sizeof(*arrival) + size);
	if (!arrival)
		return DCONN_ENOMEM;
	memcpy(arrival->bytes, data, size);
	if (!notice_decode(dc, (struct bytes){ arrival->bytes, size }, &from, &arrival->notice)) {
		free(arrival);
		return DCONN_EINVAL;
	}
	arrival->from = peer_get(dc, from);
	if (!arrival->from) {
		free(arrival);
		return DCONN_ENOMEM;
	}
	pthread_mutex_lock(&notices->lock);
	STAILQ_INSERT_TAIL(&notices->arrivals, arrival, in_order);
	pthread_mutex_unlock(&notices->lock);
	event_active(notices->wake, 0, 0);
	return DCONN_OK;
}

struct notices *notices_create(struct dconn *dc)
{
	struct notices *notices = malloc(sizeof(*notices));

	if (!notices)
		return NULL;
	notices->wake = event_new(dc->events, -1, 0, on_wake, notices);
	if (!notices->wake) {
		free(notices);
		return NULL;
	}
	pthread_mutex_init(&notices->lock, NULL);
	STAILQ_INIT(&notices->arrivals);
	return notices;
}

void notices_destroy(struct notices *notices)
{
	struct arrival *arrival;

	if (!notices)
		return;
	while ((arrival = take_arrival(notices)))
		free(arrival);
	event_free(notices->wake);
	pthread_mutex_destroy(&notices->lock);
	free(notices);
}
