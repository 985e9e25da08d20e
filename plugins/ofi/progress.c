/* Takes completions in the host's loop, and sleeps on the wait descriptor in between. */
#include <event2/event.h>

#include "link.h"
#include "util/clock.h"
#include "util/text.h"

#define COMPLETIONS_PER_ROUND 16
/* Before the loop's other events get a turn. */
#define ROUNDS_PER_TURN 16

/* A failure of the provider's own has no context. If it cost a packet, the audit finds out. */
static void end_operation(void *context, int error, size_t size)
{
	struct operation *operation = context;

	if (operation)
		operation->end(operation, error, size);
}

static void take_failure(struct fid_cq *completions)
{
	struct fi_cq_err_entry failure = { 0 };

	if (fi_cq_readerr(completions, &failure, 0) == 1)
		end_operation(failure.op_context, failure.err ? abs(failure.err) : FI_EOTHER, 0);
}

static void take_completions(struct fid_cq *completions)
{
	struct fi_cq_msg_entry entries[COMPLETIONS_PER_ROUND];
	const ssize_t count = fi_cq_read(completions, entries, COUNT_OF(entries));

	if (count == -FI_EAVAIL)
		take_failure(completions);
	for (ssize_t i = 0; i < count; i++)
		end_operation(entries[i].op_context, 0, entries[i].len);
}

/* On sockets a send completes at once, and fi_trywait() is the dear way to find that out. */
static bool may_sleep(struct dconn_transport *transport)
{
	struct fid *completions = &transport->fabric.completions->fid;

	return !transport->has_sent && TAILQ_EMPTY(&transport->due) &&
	       fi_trywait(transport->fabric.fabric, &completions, 1) != -FI_EAGAIN;
}

/* Frames go first: the answer to one should not wait for our housekeeping. */
static bool run_round(struct dconn_transport *transport)
{
	transport->has_sent = false;
	take_completions(transport->fabric.completions);
	inbox_deliver(transport);
	inbox_refill(transport);
	stalls_retry(transport);
	links_attend(transport);
	return may_sleep(transport);
}

static void on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_transport *transport = argument;
	bool finished = false;

	pthread_mutex_lock(&transport->lock);
	transport->awake = true;
	for (unsigned i = 0; i < ROUNDS_PER_TURN && !finished; i++)
		finished = run_round(transport);
	transport->awake = !finished;
	pthread_mutex_unlock(&transport->lock);
	/* A timer, since an event made active would run before the loop looks at its sockets. */
	if (!finished)
		timer_start(transport->resume, 0);
}

void progress_wake(struct dconn_transport *transport)
{
	if (!transport->awake)
		event_active(transport->resume, EV_TIMEOUT, 0);
	transport->awake = true;
}

bool progress_start(struct dconn_transport *transport, struct dconn_error *error)
{
	struct event_base *events = transport->host->events;

	transport->readable = event_new(events, transport->fabric.wait_fd, EV_READ | EV_PERSIST,
					on_wake, transport);
	transport->resume = evtimer_new(events, on_wake, transport);
	if (!transport->readable || !transport->resume || event_add(transport->readable, NULL) != 0)
		return error_set(error, "cannot watch libfabric's wait descriptor");
	progress_wake(transport); /* to arm it */
	return true;
}

void progress_stop(struct dconn_transport *transport)
{
	event_discard(transport->readable);
	event_discard(transport->resume);
}
