/* Bounds the agents' connections, by parking the idlest. rpc/line.h has the other end. */
#include <event2/bufferevent.h>
#include <sys/param.h>
#include <unistd.h>

#include "head/state.h"
#include "util/clock.h"
#include "util/macros.h"

#define TICK_MS 250
/* The pause between two rings doubles up to this, and a trial then ends. */
#define LONGEST_PAUSE_TICKS 8

static void unlist(struct seat *seat)
{
	if (seat->berth.is_listed)
		TAILQ_REMOVE(&seat->head->parking.by_use, seat, berth.by_use);
	seat->berth.is_listed = false;
}

void parking_on_use(struct seat *seat)
{
	unlist(seat);
	seat->berth.is_listed = seat->berth.hears_bell && !seat->berth.is_leaving;
	if (seat->berth.is_listed)
		TAILQ_INSERT_TAIL(&seat->head->parking.by_use, seat, berth.by_use);
}

static void park_surplus(struct parking *parking)
{
	struct seat *seat;

	while (parking->links > parking->most_links && (seat = TAILQ_FIRST(&parking->by_use))) {
		unlist(seat);
		parking->links--;
		seat->berth.is_leaving = true;
		channel_send_written(&seat->agent->channel, SIDEBAND_PARK, &(struct writer){ 0 });
	}
}

static void ring(struct seat *seat)
{
	uint8_t token[sizeof(uint64_t)];

	store_u64(token, seat->berth.token);
	net_send_udp(seat->head->parking.sockets, &seat->berth.bell, token, sizeof(token));
}

void parking_ring(struct seat *seat)
{
	struct parking *parking = &seat->head->parking;

	if (seat->berth.is_ringing)
		return;
	if (!evtimer_pending(parking->ring_again, NULL))
		timer_start(parking->ring_again, TICK_MS);
	LIST_INSERT_HEAD(&parking->ringing, seat, berth.ringing);
	seat->berth.is_ringing = true;
	seat->berth.ticks = 0;
	ring(seat);
}

static void stop_ringing(struct seat *seat)
{
	if (seat->berth.is_ringing)
		LIST_REMOVE(seat, berth.ringing);
	seat->berth.is_ringing = false;
}

static void on_ring_again(evutil_socket_t fd, short what, void *argument)
{
	struct parking *parking = argument;

	for (struct seat *seat = LIST_FIRST(&parking->ringing), *next; seat; seat = next) {
		const unsigned ticks = ++seat->berth.ticks;

		next = LIST_NEXT(seat, berth.ringing);
		if (seat->left || (!seat->berth.hears_bell && ticks > LONGEST_PAUSE_TICKS))
			stop_ringing(seat);
		else if (powerof2(ticks) || ticks % LONGEST_PAUSE_TICKS == 0)
			ring(seat);
	}
	if (!LIST_EMPTY(&parking->ringing))
		timer_start(parking->ring_again, TICK_MS);
}

/* It rings only where the agent has called from. */
static void try_bell(struct seat *seat, struct reader *body)
{
	const struct bell bell = bell_read(body);

	if (!reader_done(body) ||
	    !endpoint_of_peer(bufferevent_getfd(seat->agent->channel.stream), &seat->berth.bell))
		return;
	seat->berth.bell.port = bell.port;
	seat->berth.token = bell.token;
	seat->head->parking.most_links = bell.most_links;
	parking_ring(seat);
}

/* The newcomer is listed last, since it has yet to get its mail. */
void parking_on_seated(struct seat *seat, struct reader *bell)
{
	stop_ringing(seat);
	seat->head->parking.links++;
	if (bell)
		try_bell(seat, bell);
	park_surplus(&seat->head->parking);
	parking_on_use(seat);
}

bool parking_on_bell_heard(struct seat *seat)
{
	if (!seat->berth.bell.port || seat->berth.hears_bell)
		return false;
	stop_ringing(seat);
	seat->berth.hears_bell = true;
	park_surplus(&seat->head->parking);
	parking_on_use(seat);
	return true;
}

bool parking_on_parked(struct seat *seat)
{
	seat->agent->has_parked = seat->berth.is_leaving;
	return false; /* which closes the connection */
}

void parking_on_unseated(struct seat *seat)
{
	unlist(seat);
	if (!seat->berth.is_leaving)
		seat->head->parking.links--;
	seat->berth.is_leaving = false;
}

bool parking_open(struct parking *parking, struct event_base *events, uint32_t node_count)
{
	*parking = (struct parking){ .most_links = node_count, .sockets = { -1, -1 } };
	TAILQ_INIT(&parking->by_use);
	parking->ring_again = evtimer_new(events, on_ring_again, parking);
	return parking->ring_again != NULL;
}

void parking_close(struct parking *parking)
{
	if (!parking->ring_again)
		return;
	event_free(parking->ring_again);
	for (size_t i = 0; i < COUNT_OF(parking->sockets); i++)
		if (parking->sockets[i] >= 0)
			close(parking->sockets[i]);
}
