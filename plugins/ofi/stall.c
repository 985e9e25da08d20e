/*
 * Retries posts that libfabric refused with -FI_EAGAIN, mostly because it is still connecting.
 *
 * No event says that it has connected. So a stalled link retries at each of the next few wake-ups,
 * and by a timer that backs off. To retry at every wake-up would spin: each refused connect causes
 * a wake-up, and each retry a new connect. Now and then a probe checks for such a refusal.
 */
#include "link.h"
#include "util/clock.h"

#define PROMPT_RETRIES 64
/* Tick n comes 2^n ms after the one before, up to this n. */
#define SLOWEST_TICK 8
/*
 * This is 0.13 s into the stall. A probe that starts at tick t ends at 2t; the next starts at 4t.
 */
#define FIRST_PROBE_TICK 6

static void set_timer(struct stall *stall)
{
	const unsigned next = stall->ticks + 1;

	timer_start(stall->timer, 1U << (next < SLOWEST_TICK ? next : SLOWEST_TICK));
}

static void stop_probe(struct stall *stall)
{
	probe_stop(stall->probe);
	stall->probe = NULL;
}

static void probe_if_due(struct link *link)
{
	struct stall *stall = &link->stall;

	if (stall->ticks == stall->probe_tick) {
		stall->probe = probe_start(&link->transport->fabric, &link->peer);
		stall->probe_tick *= 4;
	} else if (stall->ticks == stall->probe_tick / 2) {
		stop_probe(stall);
	}
	if (stall->probe && probe_refusal(stall->probe))
		link_fail(link, probe_refusal(stall->probe));
}

static void on_tick(evutil_socket_t fd, short what, void *argument)
{
	struct link *link = argument;

	pthread_mutex_lock(&link->transport->lock);
	link_pump(link);
	if (link->stall.probe_tick) {
		link->stall.ticks++;
		probe_if_due(link);
		set_timer(&link->stall);
		progress_wake(link->transport);
	}
	pthread_mutex_unlock(&link->transport->lock);
}

bool stall_init(struct link *link)
{
	link->stall.timer = evtimer_new(link->transport->host->events, on_tick, link);
	return link->stall.timer != NULL;
}

/* The wake-up lets fi_trywait() watch the connection that the provider has begun. */
void stall_begin(struct link *link)
{
	struct stall *stall = &link->stall;

	progress_wake(link->transport);
	if (stall->probe_tick)
		return;
	stall->ticks = 0;
	stall->probe_tick = FIRST_PROBE_TICK;
	stall->retries_left = PROMPT_RETRIES;
	TAILQ_INSERT_TAIL(&link->transport->stalled, link, stall.entry);
	set_timer(stall);
}

/* Leaves the timer set. Deleting it could wait for its callback, which waits for our lock. */
void stall_end(struct link *link)
{
	struct stall *stall = &link->stall;

	if (stall->retries_left)
		TAILQ_REMOVE(&link->transport->stalled, link, stall.entry);
	stall->retries_left = stall->probe_tick = 0;
	stop_probe(stall);
}

void stalls_retry(struct dconn_transport *transport)
{
	for (struct link *link = TAILQ_FIRST(&transport->stalled), *next; link; link = next) {
		next = TAILQ_NEXT(link, stall.entry);
		if (--link->stall.retries_left == 0)
			TAILQ_REMOVE(&transport->stalled, link, stall.entry);
		link_set_due(link);
	}
}
