/*
 * Takes completions in the host's loop, and sleeps on the wait descriptor in between. A provider
 * that has none is polled by a timer, which slows down while nothing happens.
 */
#include <event2/event.h>

#include "link.h"
#include "util/clock.h"
#include "util/text.h"

#define COMPLETIONS_PER_ROUND 16
/* Before the loop's other events get a turn. */
#define ROUNDS_PER_TURN 16
/* After work, polls follow each other with no pause for this long: an answer is likely. */
#define EAGER_US 200
/* After that, the pause is the idle time divided by this, so it adds little to any wait. */
#define PAUSE_DIVISOR 8
#define LONGEST_PAUSE_MS 10

static bool is_polled(const struct dconn_transport *transport)
{
	return transport->fabric.wait_fd < 0;
}

/* An internal failure of the provider has no context. If a packet was lost, audit.c finds out. */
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

/* False if there were none. */
static bool take_completions(struct fid_cq *completions)
{
	struct fi_cq_msg_entry entries[COMPLETIONS_PER_ROUND];
	const ssize_t count = fi_cq_read(completions, entries, COUNT_OF(entries));

	if (count == -FI_EAVAIL)
		take_failure(completions);
	for (ssize_t i = 0; i < count; i++)
		end_operation(entries[i].op_context, 0, entries[i].len);
	return count > 0 || count == -FI_EAVAIL;
}

/* After a send, polls once more: on sockets it completes at once, and fi_trywait() costs more. */
static bool may_sleep(struct dconn_transport *transport, bool has_taken)
{
	struct fid *completions = &transport->fabric.completions->fid;

	if (transport->has_sent || !TAILQ_EMPTY(&transport->due))
		return false;
	if (is_polled(transport))
		return !has_taken;
	return fi_trywait(transport->fabric.fabric, &completions, 1) != -FI_EAGAIN;
}

/* A transfer moves only while both ends poll, and gives no completion until its end. */
static unsigned poll_pause_ms(const struct dconn_transport *transport)
{
	const uint64_t idle_us = clock_us() - transport->active_us;
	const uint64_t pause_ms = 1 + idle_us / PAUSE_DIVISOR / 1000;

	if (idle_us < EAGER_US)
		return 0;
	if (transport->posted_reads || transport->posted_writes || transport->offers)
		return 1;
	return pause_ms < LONGEST_PAUSE_MS ? (unsigned)pause_ms : LONGEST_PAUSE_MS;
}

/* Delivers frames first, so that a reply does not wait for the other work. */
static bool run_round(struct dconn_transport *transport)
{
	transport->has_sent = false;
	const bool has_taken = take_completions(transport->fabric.completions);

	if (has_taken && is_polled(transport))
		transport->active_us = clock_us();
	inbox_deliver(transport);
	inbox_refill(transport);
	stalls_retry(transport);
	links_service(transport);
	return may_sleep(transport, has_taken);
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
	/* Under the lock: to set the timer later would undo another thread's progress_wake(). */
	if (finished && is_polled(transport))
		timer_start(transport->resume, poll_pause_ms(transport));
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

void progress_on_posted(struct dconn_transport *transport)
{
	if (!is_polled(transport))
		return;
	transport->active_us = clock_us();
	progress_wake(transport);
}

bool progress_start(struct dconn_transport *transport, struct dconn_error *error)
{
	struct event_base *events = transport->host->events;

	transport->resume = evtimer_new(events, on_wake, transport);
	if (!transport->resume)
		return error_set(error, "out of memory");
	if (!is_polled(transport)) {
		transport->readable = event_new(events, transport->fabric.wait_fd,
						EV_READ | EV_PERSIST, on_wake, transport);
		if (!transport->readable || event_add(transport->readable, NULL) != 0)
			return error_set(error, "cannot watch libfabric's wait descriptor");
	}
	progress_wake(transport); /* to arm it */
	return true;
}

void progress_stop(struct dconn_transport *transport)
{
	event_discard(transport->readable);
	event_discard(transport->resume);
}
