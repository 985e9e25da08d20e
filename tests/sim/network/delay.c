/* The figures are drawn to vary the order of events, and are those of no real network. */
#include "network/delay.h"

#include "network/costs.h"
#include "random.h"
#include "scene.h"

#define NANOSECONDS_PER_BYTE 1

static sim_time latency, sideband_latency, waking;

/* A healthy network is quick beside a round, as whoever sets the round must see to. */
void delay_choose(void)
{
	latency = random_magnitude(2 * MICROSECOND, scene.round / 50);
	sideband_latency = random_magnitude(latency / 2, scene.round / 25);
	waking = random_magnitude(MICROSECOND / 2, latency);
}

sim_time delay_typical(void)
{
	return latency;
}

sim_time delay_of_trip(struct trip trip)
{
	const sim_time mean = trip.medium == MEDIUM_SIDEBAND ? sideband_latency : latency;

	if (costs_apply())
		return costs_of_trip(trip);
	return random_between(mean / 4, mean * 7 / 4) + trip.size * NANOSECONDS_PER_BYTE;
}

sim_time delay_of_waking(void)
{
	return costs_apply() ? 1 : random_between(1, waking);
}
