#include "monitor/recorder.h"

#include "config/limits.h"
#include "record/line.h"
#include "rpc/topics.h"
#include "util/clock.h"
#include "util/must.h"

void recorder_open(struct recorder *recorder, struct reporter *reporter)
{
	if (reporter->plan->write_record && reporter->plan->job->auth.node == 0)
		recorder->reporter = reporter;
}

/* Each draft must be later than the last, so a head cannot keep root busy. */
static void on_draft(void *context, enum rpc_status status, struct reader *body)
{
	struct recorder *recorder = context;
	const struct step_record record =
		step_record_read(body, recorder->reporter->plan->job->layout.node_count);

	recorder->request = 0;
	if (status != RPC_OK || !reader_done(body) || record.draft <= recorder->record.draft)
		return;
	recorder->record = record;
	recorder_ask(recorder);
}

void recorder_ask(struct recorder *recorder)
{
	struct writer body = { 0 };

	if (!recorder->reporter || recorder->request)
		return;
	write_u32(&body, recorder->record.draft);
	recorder->request = rpc_call(&recorder->reporter->rpc, OWN_HEAD, TOPIC_RECORD, &body, 0,
				     on_draft, recorder);
}

static void on_pong(void *context, enum rpc_status status, struct reader *body)
{
	struct recorder *recorder = context;

	recorder->is_head_silent = status != RPC_OK;
	if (recorder->ping)
		timer_start(recorder->ping, LIMIT_RECORD_PING_MS);
}

/* A launcher that is stopped, or whose host has died, closes no connection. */
static void send_ping(evutil_socket_t fd, short what, void *argument)
{
	struct recorder *recorder = argument;

	rpc_call(&recorder->reporter->rpc, OWN_HEAD, TOPIC_PING, NULL,
		 reporter_limit_ms(recorder->reporter), on_pong, recorder);
}

static void await_final_draft(struct recorder *recorder)
{
	struct reporter *reporter = recorder->reporter;
	const uint64_t deadline_ms = clock_ms() + LIMIT_RECORD_MOST_MS;

	recorder_ask(recorder);
	recorder->ping = must(evtimer_new(reporter->rpc.events, send_ping, recorder));
	timer_start(recorder->ping, 0);
	while (recorder->record.draft != DRAFT_FINAL && recorder->request &&
	       !recorder->is_head_silent && !reporter->is_acting_alone && clock_ms() < deadline_ms)
		event_base_loop(reporter->rpc.events, EVLOOP_ONCE);
	event_free(recorder->ping);
	recorder->ping = NULL;
	if (recorder->record.draft != DRAFT_FINAL)
		rpc_cancel(&reporter->rpc, recorder->request, RPC_UNREACHABLE);
}

/* With no word from the head, this node knows only of an ending that it has made itself. */
static void guess_result(struct step_record *record, const struct reporter *reporter)
{
	record->status = (uint8_t)reporter->fault.status;
	if (reporter->fault.status)
		record->result = step_result_of(reporter->fault.kind);
	else
		record->result = RESULT_LAUNCHER_LOST;
}

void recorder_finish(struct recorder *recorder)
{
	const struct monitor_plan *plan;
	char *line;

	if (!recorder->reporter)
		return;
	plan = recorder->reporter->plan;
	if (recorder->record.draft != DRAFT_FINAL)
		await_final_draft(recorder);
	if (recorder->record.draft != DRAFT_FINAL)
		guess_result(&recorder->record, recorder->reporter);
	if (!recorder->record.is_used && !recorder->has_local_client)
		return;
	line = record_line(&recorder->record, plan->job, plan->uid, time(NULL));
	plan->write_record(line);
	free(line);
}
