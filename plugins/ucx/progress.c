/* Drives the worker from the host's loop, and sleeps on its event descriptor in between. */
#include <sched.h>

#include <event2/event.h>

#include "transport.h"
#include "util/text.h"

/* Calls to UCX before senders and the loop's other events get a turn. */
#define ROUNDS_PER_TURN 16
/* Wake-ups in a row at which UCX found nothing to do. */
#define FRUITLESS_BEFORE_YIELD 2
#define FRUITLESS_BEFORE_NAP 64

static const struct timeval nap = { .tv_usec = 2000 };

struct turn {
	bool worked; /* UCX found something to do */
	bool armed;  /* it has no more, and the descriptor will tell when it has */
};

/*
 * Runs UCX until it is idle and armed. On a fabric that takes one more idle round after arming,
 * because a verbs device does not signal what completed between the last poll and the arming.
 * Sockets stay readable, and need no such round. Frames are delivered at once, so that a reply
 * waits for none of this.
 */
static struct turn drive(struct dconn_transport *transport)
{
	ucp_worker_h worker = transport->context.worker;
	struct turn turn = { 0 };
	bool arming = false;

	transport_lock(transport);
	transport->driving = true;
	for (unsigned i = 0; i < ROUNDS_PER_TURN && !turn.armed; i++) {
		if (ucp_worker_progress(worker)) {
			turn.worked = true;
			arming = false;
			inbox_deliver(transport);
		} else if (arming) {
			turn.armed = true;
		} else {
			arming = ucp_worker_arm(worker) == UCS_OK;
			turn.armed = arming && !transport->has_fabric;
		}
	}
	transport->driving = false;
	inbox_deliver(transport);
	transport_unlock(transport);
	return turn;
}

/*
 * UCX's tcp transport leaves the descriptor readable while it waits for a peer to answer a connect.
 * That is brief, unless the peer is stopped or short of CPU; it must not cost a core meanwhile.
 */
static bool should_nap(struct dconn_transport *transport, bool worked)
{
	if (worked)
		transport->fruitless_wakes = 0;
	else if (transport->fruitless_wakes == FRUITLESS_BEFORE_NAP)
		return true;
	else if (++transport->fruitless_wakes > FRUITLESS_BEFORE_YIELD)
		sched_yield();
	return false;
}

static void schedule_next(struct dconn_transport *transport, struct turn turn, bool nap_first)
{
	if (nap_first) {
		event_del(transport->readable);
		event_add(transport->resume, &nap);
		return;
	}
	event_add(transport->readable, NULL);
	/* A timer, since an event made active would run before the loop looks at its sockets. */
	if (!turn.armed)
		event_add(transport->resume, &(const struct timeval){ 0 });
}

static void on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_transport *transport = argument;
	const struct turn turn = drive(transport);
	/* The end of a nap always goes back to the descriptor, so that an idle worker sleeps. */
	const bool counts = turn.worked || (what & EV_READ);

	schedule_next(transport, turn, counts && should_nap(transport, turn.worked));
	links_service(transport);
}

void progress_wake(struct dconn_transport *transport)
{
	event_active(transport->resume, EV_TIMEOUT, 0);
}

bool progress_start(struct dconn_transport *transport, struct dconn_error *error)
{
	struct event_base *events = transport->host->events;
	int fd;
	const ucs_status_t status = ucp_worker_get_efd(transport->context.worker, &fd);

	if (status != UCS_OK)
		return error_set(error, "UCX gives no event descriptor: %s",
				 ucs_status_string(status));
	transport->readable = event_new(events, fd, EV_READ | EV_PERSIST, on_wake, transport);
	transport->resume = evtimer_new(events, on_wake, transport);
	if (!transport->readable || !transport->resume || event_add(transport->readable, NULL) != 0)
		return error_set(error, "cannot watch UCX's event descriptor");
	progress_wake(transport); /* to arm it */
	return true;
}

void progress_stop(struct dconn_transport *transport)
{
	if (transport->readable)
		event_free(transport->readable);
	if (transport->resume)
		event_free(transport->resume);
}
