/*
 * Tries again what libfabric would not take, mostly because it is connecting.
 *
 * No event says that it has connected. So a stalled link tries at each of the next few wake-ups,
 * and by a timer that slows down. Not at every wake-up: each refused connect causes one, and each
 * try a new connect. Now and then it knocks, to learn of such a refusal.
 */
#include "link.h"
#include "util/clock.h"

#define PROMPT_RETRIES 64
/* Tick n comes 2^n ms after the one before, up to this n. */
#define SLOWEST_TICK 8
/* 0.13 s into the stall. A knock lasts until twice its tick, and the next is at four times. */
#define FIRST_KNOCK_TICK 6

static void set_timer(struct stall *stall)
{
	const unsigned next = stall->ticks + 1;

	timer_start(stall->timer, 1U << (next < SLOWEST_TICK ? next : SLOWEST_TICK));
}

static void stop_knocking(struct stall *stall)
{
	knock_stop(stall->knock);
	stall->knock = NULL;
}

static void knock_if_due(struct link *link)
{
	struct stall *stall = &link->stall;

	if (stall->ticks == stall->knock_tick) {
		stall->knock = knock_start(&link->transport->fabric, &link->peer);
		stall->knock_tick *= 4;
	} else if (stall->ticks == stall->knock_tick / 2) {
		stop_knocking(stall);
	}
	if (stall->knock && knock_refusal(stall->knock))
		link_fail(link, knock_refusal(stall->knock));
}

static void on_tick(evutil_socket_t fd, short what, void *argument)
{
	struct link *link = argument;

	pthread_mutex_lock(&link->transport->lock);
	link_pump(link);
	if (link->stall.knock_tick) {
		link->stall.ticks++;
		knock_if_due(link);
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
	if (stall->knock_tick)
		return;
	stall->ticks = 0;
	stall->knock_tick = FIRST_KNOCK_TICK;
	stall->retries_left = PROMPT_RETRIES;
	TAILQ_INSERT_TAIL(&link->transport->stalled, link, stall.entry);
	set_timer(stall);
}

/* The timer may run out: to delete it could wait for its callback, which waits for our lock. */
void stall_end(struct link *link)
{
	struct stall *stall = &link->stall;

	if (stall->retries_left)
		TAILQ_REMOVE(&link->transport->stalled, link, stall.entry);
	stall->retries_left = stall->knock_tick = 0;
	stop_knocking(stall);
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
