#include "agent/core/timings.h"

#include <stdatomic.h>

#include "agent/core/agent.h"
#include "agent/core/mesh.h"
#include "agent/core/uplink.h"
#include "util/clock.h"

static _Atomic uint64_t marks_us[MOMENTS];

void timings_mark_at(enum moment moment, uint64_t when_us)
{
	uint64_t unset = 0;

	atomic_compare_exchange_strong(&marks_us[moment], &unset, when_us);
}

void timings_mark(enum moment moment)
{
	if (!marks_us[moment])
		timings_mark_at(moment, clock_us());
}

void timings_tell_head(void)
{
	struct timings timings = { .asked = agent.settings.report ? agent.settings.backends : "",
				   .backend = "" };
	const uint64_t to_wall_us = clock_to_wall_us();

	if (!agent.settings.report && !agent.settings.trace[0])
		return;
	for (unsigned moment = 0; moment < MOMENTS; moment++)
		timings.at_us[moment] = marks_us[moment] ? marks_us[moment] + to_wall_us : 0;
	do {
		struct writer body = { 0 };

		timings.connections = mesh_count_new_connections(&timings.backend);
		timings_write(&timings, &body);
		uplink_send(SIDEBAND_TIMINGS, &body);
	} while (timings.connections);
}
