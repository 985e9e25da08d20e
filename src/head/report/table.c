#include "head/report/table.h"

#include <inttypes.h>

#include "head/report/tally.h"
#include "util/text.h"

#define ROW "  %-28s  %9s  %12s  %10s  %s"

struct cell {
	char text[32];
};

static struct cell cell_of(struct span span)
{
	struct cell cell;

	text_format(cell.text, sizeof(cell.text), "%s%.1f", span.is_unfinished ? ">" : "",
		    (double)span.length_us / 1000);
	return cell;
}

static const char *plural(uint32_t count)
{
	return count == 1 ? "" : "s";
}

static void say_heading(const struct head *head, const struct step_record *record)
{
	const struct layout *layout = head->plan->layout;
	char line[1024] = "";

	for (size_t i = 0; i < MAX_BACKENDS && record->backends[i].name[0]; i++)
		text_append(line, sizeof(line), "%s%" PRIu64 " over %s", i ? ", " : "",
			    record->backends[i].connections, record->backends[i].name);
	if (!line[0] && record->startup_us && head->report->asked[0])
		text_append(line, sizeof(line), "none needed (DCONN_BACKEND=%s)",
			    head->report->asked);
	else if (!line[0])
		text_append(line, sizeof(line), "none");
	if (record->has_slowest)
		text_append(line, sizeof(line), "; slowest node %s",
			    layout->hosts[record->slowest]);
	say("step %s: %u rank%s on %u node%s; connections: %s", head->plan->step_name,
	    layout->rank_count, plural(layout->rank_count), layout->node_count,
	    plural(layout->node_count), line);
}

static void say_stages(const struct layout *layout, const struct step_record *record,
		       const struct timeline *timeline)
{
	struct spread spread;
	struct span own;

	say(ROW, "stage, in ms", "median", "slowest node", "longest", "on");
	for (enum startup_stage stage = 0; stage < STARTUP_STAGES; stage++) {
		const bool has_own = record->has_slowest &&
				     timeline_stage(timeline, record->slowest, stage, &own);

		if (timeline_spread(timeline, stage, &spread))
			say(ROW, timeline_stage_name(stage), cell_of(spread.median).text,
			    has_own ? cell_of(own).text : "-", cell_of(spread.longest).text,
			    layout->hosts[spread.node]);
	}
}

static void say_outcome(const struct head *head, const struct step_record *record)
{
	char line[512] = "", client[32];

	if (record->startup_us)
		text_append(line, sizeof(line), "start-up took %.1f ms",
			    (double)record->startup_us / 1000);
	else if (tally_lacks_times(head))
		text_append(line, sizeof(line), "start-up was not measured");
	else
		text_append(line, sizeof(line), "%s",
			    record->is_used ? "start-up did not finish"
					    : "no rank called PMIx_Init");
	for (uint32_t i = 0; i < record->clients.count; i++) {
		client_kind_name(record->clients.kinds[i], client, sizeof(client));
		text_append(line, sizeof(line), "%s%s", i ? ", " : "; clients: ", client);
	}
	say("  %s; ending: %s", line, step_result_name(record->result));
}

void table_say(const struct head *head, const struct step_record *record,
	       const struct timeline *timeline)
{
	const struct report *report = head->report;
	const uint32_t unheard = timeline->node_count - timeline->reached[MOMENT_STARTED];

	say_heading(head, record);
	if (record->stages[STARTUP_LAUNCH].is_known)
		say_stages(head->plan->layout, record, timeline);
	if (unheard)
		say("  nodes that did not report: %u", unheard);
	if (report->agents_decisions || report->own_decisions)
		say("  decisions on losses: %u by the agents, %u by the launcher",
		    report->agents_decisions, report->own_decisions);
	say_outcome(head, record);
}
