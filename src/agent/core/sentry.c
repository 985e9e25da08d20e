#include "agent/core/sentry.h"

#include "agent/core/agent.h"
#include "agent/core/mesh.h"
#include "agent/core/uplink.h"

#define ROUNDS_PER_LIMIT 20
#define LONGEST_ROUND_MS 1000

static uint32_t limit_ms(void)
{
	return agent.settings.lost_after * 1000;
}

static void on_round(void *context, dconn_node node, unsigned silent_ms)
{
	struct writer body = { 0 };

	if (silent_ms < limit_ms() / 3)
		return;
	write_u32(&body, node);
	write_u32(&body, silent_ms);
	write_u32(&body, limit_ms());
	uplink_send(SIDEBAND_SILENCE, &body);
	if (silent_ms >= limit_ms())
		uplink_on_long_silence();
}

void sentry_watch(const dconn_node *nodes, uint32_t count)
{
	static struct dconn_watch *watch;
	const unsigned round_ms = limit_ms() / ROUNDS_PER_LIMIT;
	struct dconn *dc = mesh_if_open();

	if (!watch && dc && count)
		dconn_watch_create(dc, round_ms < LONGEST_ROUND_MS ? round_ms : LONGEST_ROUND_MS,
				   on_round, NULL, &watch);
	if (watch)
		dconn_watch_set(watch, nodes, count);
}
