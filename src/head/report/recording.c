#include "head/report/recording.h"

#include "config/limits.h"
#include "head/report/tally.h"
#include "util/clock.h"

static void send_record(struct head *head)
{
	struct recording *recording = &head->report->recording;
	const struct rpc_sender request = recording->request;
	struct timeline timeline;
	const struct step_record record = tally_step(head, &timeline);
	struct writer reply = { 0 };

	recording->request.id = 0;
	step_record_write(&record, &reply);
	rpc_reply(&head->rpc, request, RPC_OK, &reply);
}

void recording_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const enum record_draft taken = read_below(body, RECORD_DRAFTS);

	if (!reader_done(body) ||
	    !rpc_address_equals(from.address, head_agent(head, RPC_MONITOR))) {
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
		return;
	}
	head->report->recording = (struct recording){ true, true, from, taken };
	if (taken == DRAFT_FINAL)
		rpc_reply(&head->rpc, from, RPC_OK, NULL);
}

void recording_review(struct head *head)
{
	const struct recording *recording = &head->report->recording;

	if (recording->request.id && !head->is_closing &&
	    recording->taken < tally_draft(head->report))
		send_record(head);
}

/* The launcher's news of the last task may overtake the monitors'. */
static bool awaits_exits(const struct evidence *evidence)
{
	for (dconn_node node = 0; node < evidence->layout->node_count; node++)
		if (!evidence_tasks_ended(evidence, node) &&
		    evidence->nodes[node].state != NODE_LOST &&
		    evidence->nodes[node].state != NODE_UNHEARD)
			return true;
	return false;
}

/* The first monitor asks before it reports its last exit, unless its node keeps no records. */
static bool may_be_taken(const struct head *head)
{
	const struct recording *recording = &head->report->recording;

	return recording->is_wanted_by_first ||
	       (recording->is_wanted && !evidence_tasks_ended(head_evidence(head), 0));
}

static void check_time_limit(struct blocking_call *call)
{
	struct time_limit_check *check = CONTAINER_OF(call, struct time_limit_check, call);

	check->is_reached = check->ask();
}

static void on_time_limit_checked(struct blocking_call *call)
{
	CONTAINER_OF(call, struct time_limit_check, call)->is_done = true;
}

/* The launcher is asked only about a step that it has signalled, since that costs it a call. */
static bool awaits_time_limit_check(struct head *head)
{
	struct time_limit_check *check = &head->report->time_limit;
	struct offload *calls = head->system.cluster_calls;

	if (!check->ask && head->plan->host->has_timed_out &&
	    tally_result(head) == RESULT_CANCELLED) {
		*check = (struct time_limit_check){ { check_time_limit,
						      .done = on_time_limit_checked },
						    .ask = head->plan->host->has_timed_out };
		calls->submit(calls, &check->call);
	}
	return check->ask && !check->is_done;
}

bool recording_finish(struct head *head)
{
	const struct report *report = head->report;
	const uint64_t waited_ms = clock_ms() - report->closed_ms;

	if (tally_is_wanted(head) && waited_ms < LIMIT_LAST_NEWS_MS &&
	    awaits_exits(head_evidence(head)))
		return false;
	if (tally_is_wanted(head) && awaits_time_limit_check(head))
		return false;
	if (!may_be_taken(head) || report->recording.taken == DRAFT_FINAL)
		return true;
	if (report->recording.request.id)
		send_record(head);
	return waited_ms >= LIMIT_RECORD_TAKEN_MS;
}
