#include "head/report.h"

#include <inttypes.h>

#include "util/text.h"

static void add_connections(struct report *report, const char *backend, uint32_t count)
{
	for (size_t i = 0; i < MAX_BACKENDS; i++) {
		char *name = report->backends[i].name;

		if (!name[0])
			text_format(name, BACKEND_NAME_SIZE, "%s", backend);
		if (strcmp(name, backend) == 0) {
			report->backends[i].connections += count;
			return;
		}
	}
}

void report_add(struct report *report, dconn_node node, const struct timings *timings)
{
	report->heard = true;
	text_format(report->asked, sizeof(report->asked), "%s", timings->asked);
	if (timings->connections)
		add_connections(report, timings->backend, timings->connections);
	for (unsigned stage = 0; stage < STAGES; stage++) {
		if (timings->stage_us[stage] > report->slowest[stage].us) {
			report->slowest[stage].us = timings->stage_us[stage];
			report->slowest[stage].node = node;
		}
	}
}

static void append_connections(const struct report *report, char *line, size_t size)
{
	text_append(line, size, "connections: ");
	if (!report->backends[0].name[0])
		text_append(line, size, "none needed (DCONN_BACKEND=%s)", report->asked);
	for (size_t i = 0; i < MAX_BACKENDS && report->backends[i].name[0]; i++)
		text_append(line, size, "%s%" PRIu64 " over %s", i ? ", " : "",
			    report->backends[i].connections, report->backends[i].name);
}

static void append_stages(const struct report *report, const struct layout *layout, char *line,
			  size_t size)
{
	static const char *const names[STAGES] = {
		[STAGE_SERVER] = "server start",
		[STAGE_JOIN] = "backend start",
		[STAGE_INIT] = "ranks until PMIx_Init",
		[STAGE_FENCE] = "first fence",
	};
	const char *separator = "; slowest: ";

	for (unsigned stage = 0; stage < STAGES; stage++) {
		if (!report->slowest[stage].us)
			continue;
		text_append(line, size, "%s%s %.1f ms on %s", separator, names[stage],
			    (double)report->slowest[stage].us / 1000,
			    layout->hosts[report->slowest[stage].node]);
		separator = ", ";
	}
}

void report_say(const struct report *report, const struct layout *layout, const char *step_name)
{
	char line[2048] = "";

	if (report->heard) {
		append_connections(report, line, sizeof(line));
		append_stages(report, layout, line, sizeof(line));
	} else {
		text_append(line, sizeof(line), "no node saw its ranks through PMIx_Finalize");
	}
	if (report->agents_decisions || report->own_decisions)
		text_append(line, sizeof(line),
			    "; decisions on losses: %u by the agents, %u by the launcher",
			    report->agents_decisions, report->own_decisions);
	say("step %s: %u rank%s on %u node%s; %s", step_name, layout->rank_count,
	    layout->rank_count == 1 ? "" : "s", layout->node_count,
	    layout->node_count == 1 ? "" : "s", line);
}
