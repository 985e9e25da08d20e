#include "lib/heartbeat/heartbeat.h"

#include "lib/heartbeat/lease.h"
#include "util/clock.h"

/*
 * At pace p the counter advances every 2^p ms. There is one lease for each pace, and not for each
 * watcher, so any number of watchers takes the same memory.
 */
#define PACES 16

struct heartbeat {
	struct dconn *dc;
	struct event *step;
	struct dconn_region *region; /* NULL until someone watches */
	_Atomic uint64_t counter;
	uint64_t leased_until_ms[PACES];
};

/*
 * The slowest pace that leaves a quarter of the round to spare, so that every read sees a change.
 */
static unsigned pace_for(unsigned round_ms)
{
	unsigned pace = 0;

	while (pace + 1 < PACES && (2U << pace) <= round_ms * 3 / 4)
		pace++;
	return pace;
}

static void step(struct heartbeat *heartbeat)
{
	const uint64_t now = clock_ms();

	atomic_fetch_add(&heartbeat->counter, 1);
	for (unsigned pace = 0; pace < PACES; pace++) {
		if (heartbeat->leased_until_ms[pace] > now) {
			timer_start(heartbeat->step, 1U << pace);
			return;
		}
	}
}

static void on_step(evutil_socket_t fd, short what, void *heartbeat)
{
	step(heartbeat);
}

void heartbeat_on_request(struct heartbeat *heartbeat, struct peer *watcher, unsigned round_ms)
{
	uint64_t *until_ms = &heartbeat->leased_until_ms[pace_for(round_ms)];
	const uint64_t wanted_ms = clock_ms() + lease_ms(round_ms);
	struct lease answer = { LEASE_ANSWER, .round_ms = round_ms };

	if (*until_ms < wanted_ms)
		*until_ms = wanted_ms;
	step(heartbeat);
	if (!heartbeat->region)
		dconn_region_register(heartbeat->dc, (void *)&heartbeat->counter,
				      sizeof(heartbeat->counter), DCONN_REGION_PERMANENT,
				      &heartbeat->region);
	if (heartbeat->region)
		answer.counter = dconn_region_handle(heartbeat->region);
	lease_send(watcher, &answer);
}

struct heartbeat *heartbeat_create(struct dconn *dc)
{
	struct heartbeat *heartbeat = calloc(1, sizeof(*heartbeat));

	if (!heartbeat)
		return NULL;
	heartbeat->dc = dc;
	heartbeat->step = evtimer_new(dc->events, on_step, heartbeat);
	if (heartbeat->step)
		return heartbeat;
	free(heartbeat);
	return NULL;
}

void heartbeat_destroy(struct heartbeat *heartbeat)
{
	if (heartbeat)
		event_free(heartbeat->step);
	free(heartbeat);
}
