#include "head/report/report.h"

#include "head/core/output.h"
#include "head/core/router.h"
#include "head/report/table.h"
#include "head/report/tally.h"
#include "head/report/trace.h"
#include "util/clock.h"
#include "util/text.h"

/* Far more than all kinds of warning take. */
#define MOST_WARNED 16384

struct report *report_create(const struct head_plan *plan)
{
	return NEW(struct report, .timeline = timeline_start(plan->layout->node_count));
}

void report_destroy(struct report *report)
{
	timeline_free(&report->timeline);
	writer_free(&report->warned);
	free(report->fallbacks);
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

static bool is_own_agent(const struct head *head, struct rpc_sender from)
{
	return from.address.step == head->step &&
	       from.address.node < head->plan->layout->node_count;
}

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

/* The entries that are in use stay first. */
static void remove_connections(struct report *report, const char *backend, uint32_t count)
{
	struct backend_use *const end = report->backends + MAX_BACKENDS;
	struct backend_use *use = report->backends;

	while (use < end && strcmp(use->name, backend) != 0)
		use++;
	if (use < end && use->connections > count) {
		use->connections -= count;
	} else if (use < end) {
		memmove(use, use + 1, (size_t)(end - use - 1) * sizeof(*use));
		end[-1] = (struct backend_use){ .connections = 0 };
	}
}

void report_on_timings(struct head *head, struct rpc_sender from, struct reader *body)
{
	const struct timings timings = timings_read(body);
	const dconn_node node = from.address.node;
	struct report *report = head->report;

	if (!reader_done(body) || !is_own_agent(head, from))
		return;
	if (timings.asked[0])
		text_format(report->asked, sizeof(report->asked), "%s", timings.asked);
	if (timings.former_backend[0])
		remove_connections(report, timings.former_backend, timings.connections);
	if (timings.connections)
		add_connections(report, timings.backend, timings.connections);
	for (uint32_t i = 0; i < timings.clients.count; i++)
		client_kinds_add(&report->clients, timings.clients.kinds[i]);
	report->recording.is_wanted |= timings.is_recorded;
	report->recording.is_wanted_by_first |= timings.is_recorded && node == 0;
	timeline_add(&report->timeline, node, timings.at_us, router_joined_us(head, node));
}

/* Either end may be the cause. The one that is has the most, as it falls back with each peer. */
void report_on_fallback(struct head *head, struct rpc_sender from, struct reader *body)
{
	const uint32_t node_count = head->plan->layout->node_count;
	const dconn_node peer = read_below(body, node_count);
	struct report *report = head->report;

	if (!reader_done(body) || !is_own_agent(head, from))
		return;
	if (!report->fallbacks)
		report->fallbacks = must(calloc(node_count, sizeof(*report->fallbacks)));
	report->fallbacks[peer]++;
	report->fallbacks[from.address.node] += peer != from.address.node;
}

void report_on_loss(struct report *report, const struct action *loss)
{
	(*(loss->node != NO_NODE ? &report->agents_decisions : &report->own_decisions))++;
	report->has_lost_node |= loss->is_node;
}

void report_on_end(struct head *head, const struct ending *ending)
{
	head->report->ending_kind = ending->kind;
	head->report->exits_before_end = head_evidence(head)->exit_count;
}

void report_on_close(struct report *report)
{
	report->closed_ms = clock_ms();
	report->closed_us = clock_read_us(CLOCK_REALTIME);
}

/* If only the site asks for it, a step that has nothing to do with PMIx gets none. */
static bool is_table_wanted(const struct head *head, const struct step_record *record)
{
	const bool was_ended = record->result == RESULT_CANCELLED ||
			       record->result == RESULT_TIME_LIMIT || head_status(head);

	return head->plan->report || (head->report->asked[0] && (record->is_used || was_ended));
}

void report_finish(const struct head *head)
{
	const struct head_plan *plan = head->plan;
	struct step_record record;
	struct timeline timeline;

	if (!tally_is_wanted(head))
		return;
	record = tally_step(head, &timeline);
	if (is_table_wanted(head, &record))
		table_say(head, &record, &timeline);
	if (plan->trace && plan->trace[0])
		trace_write(plan->trace, &timeline, plan->layout, plan->step_name,
			    head->step != RPC_ROOT);
}
