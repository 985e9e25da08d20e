#include "head/report/report.h"

#include <inttypes.h>

#include "head/core/output.h"
#include "head/core/router.h"
#include "head/report/trace.h"
#include "util/backend_list.h"
#include "util/text.h"

/* Far more than all kinds of warning take. */
#define MOST_WARNED 16384

struct report {
	struct timeline timeline;
	struct writer warned; /* the kinds of warning so far, as texts */
	bool heard;           /* some node has asked for a report */
	char asked[128];
	struct {
		char name[BACKEND_NAME_SIZE];
		uint64_t connections;
	} backends[MAX_BACKENDS];
	uint32_t agents_decisions, own_decisions; /* on losses */
};

struct stage {
	const char *name;
	unsigned from, to;
};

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

static void add_timings(struct report *report, const struct timings *timings)
{
	if (!timings->asked[0])
		return;
	report->heard = true;
	text_format(report->asked, sizeof(report->asked), "%s", timings->asked);
	if (timings->connections)
		add_connections(report, timings->backend, timings->connections);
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

static void append_missing(const struct timeline *timeline, char *line, size_t size)
{
	uint32_t missing = 0;
	struct span span;

	for (dconn_node node = 0; node < timeline->node_count; node++)
		missing += !timeline_span(timeline, node, MOMENT_LAUNCHED, MOMENT_STARTED, &span);
	if (missing)
		text_append(line, size, "; nodes that did not report: %u", missing);
}

static double ms_of(struct span span)
{
	return (double)span.length_us / 1000;
}

static void append_slowest(const struct timeline *timeline, const struct layout *layout, char *line,
			   size_t size)
{
	static const struct stage stages[] = {
		{ "server start", MOMENT_STARTED, MOMENT_SERVING },
		{ "backend start", MOMENT_SERVING, MOMENT_OPENED },
		{ "ranks until PMIx_Init", MOMENT_SERVING, MOMENT_INITIALIZED },
		{ "first fence", MOMENT_FENCING, MOMENT_FENCED },
	};
	const char *separator = "; slowest: ";
	struct span span;
	dconn_node node;

	for (size_t i = 0; i < COUNT_OF(stages); i++) {
		if (!timeline_longest(timeline, stages[i].from, stages[i].to, &span, &node))
			continue;
		text_append(line, size, "%s%s %.1f ms on %s", separator, stages[i].name,
			    ms_of(span), layout->hosts[node]);
		separator = ", ";
	}
}

/* The node that was last in its first fence, or if there was none, last through PMIx_Init. */
static void append_timeline(const struct timeline *timeline, const struct layout *layout,
			    char *line, size_t size)
{
	static const struct stage stages[] = {
		{ "launch", MOMENT_LAUNCHED, MOMENT_STARTED },
		{ "server start", MOMENT_STARTED, MOMENT_SERVING },
		{ "connects", MOMENT_DIALLED, MOMENT_CONNECTED },
		{ "its ranks", MOMENT_SERVING, MOMENT_FENCING },
		{ "exchange", MOMENT_ALL_FENCING, MOMENT_FENCED },
	};
	const char *separator = ": ";
	struct span span;
	dconn_node node;

	if (!timeline_longest(timeline, MOMENT_LAUNCHED, MOMENT_FENCING, &span, &node) &&
	    !timeline_longest(timeline, MOMENT_LAUNCHED, MOMENT_INITIALIZED, &span, &node))
		return;
	text_append(line, size, "; slowest node %s", layout->hosts[node]);
	for (size_t i = 0; i < COUNT_OF(stages); i++) {
		/* The tree's root dials no peer. */
		if (!timeline_span(timeline, node, stages[i].from, stages[i].to, &span) &&
		    (stages[i].to != MOMENT_CONNECTED ||
		     !timeline_span(timeline, node, stages[i].from, MOMENT_OPENED, &span)))
			continue;
		text_append(line, size, "%s%s %.1f ms", separator, stages[i].name, ms_of(span));
		separator = ", ";
	}
	if (timeline_longest(timeline, MOMENT_FENCING, MOMENT_ALL_FENCING, &span, &node))
		text_append(line, size, "; waiting for the slowest rank: up to %.1f ms",
			    ms_of(span));
}

static void say_report(const struct report *report, const struct timeline *timeline,
		       const struct layout *layout, const char *step_name)
{
	char line[2048] = "";

	if (report->heard) {
		append_connections(report, line, sizeof(line));
		append_missing(timeline, line, sizeof(line));
		append_slowest(timeline, layout, line, sizeof(line));
		append_timeline(timeline, layout, line, sizeof(line));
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

struct report *report_create(const struct head_plan *plan)
{
	return NEW(struct report, .timeline = timeline_start(plan->layout->node_count));
}

void report_destroy(struct report *report)
{
	timeline_free(&report->timeline);
	writer_free(&report->warned);
	free(report);
}

void report_on_warning(struct head *head, struct rpc_sender from, struct reader *body)
{
	const char *kind = read_text(body);
	const char *text = read_text(body);
	struct reader warned = reader_of(must_write(&head->report->warned));

	if (!reader_done(body) || warned.rest.size + strlen(kind) > MOST_WARNED)
		return;
	while (warned.rest.size)
		if (strcmp(read_text(&warned), kind) == 0)
			return;
	write_text(&head->report->warned, kind);
	head_say(head, "%s", text);
}

void report_on_timings(struct head *head, struct rpc_sender from, struct reader *body)
{
	const struct timings timings = timings_read(body);
	const dconn_node node = from.address.node;

	if (!reader_done(body) || from.address.step != head->step ||
	    node >= head->plan->layout->node_count)
		return;
	add_timings(head->report, &timings);
	timeline_add(&head->report->timeline, node, timings.at_us, router_joined_us(head, node));
}

void report_on_loss(struct report *report, bool is_by_agents)
{
	(*(is_by_agents ? &report->agents_decisions : &report->own_decisions))++;
}

void report_finish(const struct head *head)
{
	const struct head_plan *plan = head->plan;
	const struct report *report = head->report;

	if (report->heard || (plan->report && (!head_status(head) || report->agents_decisions ||
					       report->own_decisions)))
		say_report(report, &report->timeline, plan->layout, plan->step_name);
	if (plan->trace && plan->trace[0])
		trace_write(plan->trace, &report->timeline, plan->layout, plan->step_name,
			    head->step != RPC_ROOT);
}
