#include "lib/heartbeat/heartbeat.h"

#include "lib/heartbeat/lease.h"
#include "util/clock.h"

/*
 * Pace p is a step every 2^p ms. Watchers with like rounds share a lease, so their
 * number is free.
 */
#define PACES 16

struct beacon {
	struct dconn *dc;
	struct event *step;
	struct dconn_region *region; /* NULL until someone watches */
	_Atomic uint64_t counter;
	uint64_t leased_until_ms[PACES];
};

/* The slowest that leaves a quarter of the round to spare, so that every read sees a step. */
static unsigned pace_for(unsigned round_ms)
{
	unsigned pace = 0;

	while (pace + 1 < PACES && (2U << pace) <= round_ms * 3 / 4)
		pace++;
	return pace;
}

static void step(struct beacon *beacon)
{
	const uint64_t now = clock_ms();

	atomic_fetch_add(&beacon->counter, 1);
	for (unsigned pace = 0; pace < PACES; pace++) {
		if (beacon->leased_until_ms[pace] > now) {
			timer_start(beacon->step, 1U << pace);
			return;
		}
	}
}

static void on_step(evutil_socket_t fd, short what, void *beacon)
{
	step(beacon);
}

void beacon_on_request(struct beacon *beacon, struct peer *watcher, unsigned round_ms)
{
	uint64_t *until_ms = &beacon->leased_until_ms[pace_for(round_ms)];
	const uint64_t wanted_ms = clock_ms() + lease_ms(round_ms);
	struct lease answer = { LEASE_ANSWER, .round_ms = round_ms };

	if (*until_ms < wanted_ms)
		*until_ms = wanted_ms;
	step(beacon);
	if (!beacon->region)
		dconn_region_register(beacon->dc, (void *)&beacon->counter, sizeof(beacon->counter),
				      DCONN_REGION_PERMANENT, &beacon->region);
	if (beacon->region)
		answer.counter = dconn_region_handle(beacon->region);
	lease_send(watcher, &answer);
}

struct beacon *beacon_create(struct dconn *dc)
{
	struct beacon *beacon = calloc(1, sizeof(*beacon));

	if (!beacon)
		return NULL;
	beacon->dc = dc;
	beacon->step = evtimer_new(dc->events, on_step, beacon);
	if (beacon->step)
		return beacon;
	free(beacon);
	return NULL;
}

void beacon_destroy(struct beacon *beacon)
{
	if (beacon)
		event_free(beacon->step);
	free(beacon);
}
