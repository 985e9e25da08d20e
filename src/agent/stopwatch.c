#include "agent/stopwatch.h"

#include <stdatomic.h>

#include "agent/agent.h"
#include "agent/mesh.h"
#include "agent/uplink.h"
#include "util/clock.h"

static _Atomic uint64_t stage_us[STAGES];
static uint64_t release_us; /* set before any rank runs */

void stopwatch_record(enum stage stage, uint64_t start_us)
{
	uint64_t unset = 0, now_us = clock_us();

	atomic_compare_exchange_strong(&stage_us[stage], &unset, now_us - start_us);
	if (stage == STAGE_SERVER)
		release_us = now_us;
}

void stopwatch_record_since_release(enum stage stage)
{
	stopwatch_record(stage, release_us);
}

void stopwatch_tell_head(void)
{
	struct timings timings = { .asked = agent.settings.backends, .backend = "" };

	if (!agent.settings.report)
		return;
	for (unsigned stage = 0; stage < STAGES; stage++)
		timings.stage_us[stage] = atomic_load(&stage_us[stage]);
	do {
		struct writer body = { 0 };

		timings.connections = mesh_count_new_connections(&timings.backend);
		timings_write(&timings, &body);
		uplink_send(SIDEBAND_TIMINGS, &body);
	} while (timings.connections);
}
