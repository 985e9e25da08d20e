#include "rpc/waker.h"

#include "config/limits.h"
#include "util/clock.h"
#include "util/must.h"

static enum delivery delivery_of(const struct wake_target *target)
{
	const struct rpc_connection *connection;

	if (!target->session)
		return DELIVERY_DONE;
	connection = target->session->connection;
	return connection ? connection->transport->delivery(connection) : DELIVERY_STUCK;
}

static void on_round(evutil_socket_t fd, short what, void *argument)
{
	struct waker *waker = argument;

	for (struct wake_target *target = LIST_FIRST(&waker->targets), *next; target;
	     target = next) {
		const enum delivery delivery = delivery_of(target);

		next = LIST_NEXT(target, in_waker);
		target->is_listed = delivery != DELIVERY_DONE;
		if (delivery == DELIVERY_STUCK)
			waker->transport->wake(&target->endpoint, &target->token);
		if (!target->is_listed)
			LIST_REMOVE(target, in_waker);
	}
	if (!LIST_EMPTY(&waker->targets))
		timer_start(waker->round, LIMIT_REDIAL_MS);
}

void waker_on_sent(struct waker *waker, struct wake_target *target)
{
	if (target->is_listed || !target->session)
		return;
	if (LIST_EMPTY(&waker->targets))
		timer_start(waker->round, LIMIT_REDIAL_MS);
	target->is_listed = true;
	LIST_INSERT_HEAD(&waker->targets, target, in_waker);
}

void waker_open(struct waker *waker, struct event_base *events,
		const struct rpc_transport *transport)
{
	*waker = (struct waker){ transport, .round = must(evtimer_new(events, on_round, waker)) };
}

void waker_close(struct waker *waker)
{
	event_free(waker->round);
}
