#include "head/head.h"

#include "config/limits.h"
#include "head/core/admission.h"
#include "head/core/foreign.h"
#include "head/core/late_nodes.h"
#include "head/core/output.h"
#include "head/core/peers.h"
#include "head/core/router.h"
#include "head/report/recording.h"
#include "head/report/report.h"
#include "head/services.h"
#include "head/services/barrier.h"
#include "head/services/discovery.h"
#include "head/services/handover.h"
#include "head/services/job_barrier.h"
#include "head/services/publish.h"
#include "head/services/step_search.h"
#include "head/spawn/children.h"
#include "head/spawn/job_table.h"
#include "head/status/time_limit.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

struct signal_call {
	struct blocking_call call;
	struct head *head;
	int signal_number;
	bool succeeded, was_sent;
};

static void send_signal(struct blocking_call *call)
{
	struct signal_call *signal = CONTAINER_OF(call, struct signal_call, call);

	signal->was_sent =
		signal->head->plan->host->signal_step(signal->signal_number, signal->succeeded);
}

static void on_signal_sent(struct blocking_call *call)
{
	struct signal_call *signal = CONTAINER_OF(call, struct signal_call, call);
	struct writer body = { 0 };

	log_info("signal %d has gone to the step, by %s", signal->signal_number,
		 signal->was_sent ? "the launcher" : "the agents");
	if (!signal->was_sent) {
		write_u32(&body, (uint32_t)signal->signal_number);
		rpc_notify(&signal->head->rpc, head_agent(signal->head, RPC_ALL), TOPIC_KILL,
			   &body);
	}
	free(signal);
}

/* So that the root can fail the barriers across steps that need them. */
static void tell_root_of_exits(struct head *head)
{
	const struct evidence *evidence = head_evidence(head);

	struct writer body = { 0 };

	if (head->exits_told == evidence->exit_count ||
	    (head->step == RPC_ROOT && !job_table_find(head, RPC_ROOT)))
		return;
	while (head->exits_told < evidence->exit_count)
		write_u32(&body, evidence->exits[head->exits_told++].rank);
	rpc_notify(&head->rpc, ROOT_HEAD, TOPIC_RANKS_ENDED, &body);
}

/* The root hears of the cause before our ranks are signalled, and so before its effects. */
static void announce_end(struct head *head, const struct ending *ending)
{
	struct writer body = { 0 };

	report_on_end(head, ending);
	if (ending->cause[0]) {
		head_say(head, ENDING_FORMAT, ENDING_WORDS(ending, head->plan->step_name));
		ending_write(ending, &body);
		rpc_notify(&head->rpc, head_agent(head, RPC_ALL), TOPIC_ENDING, &body);
	}
	children_dismiss(head);
	if (head->step != RPC_ROOT) {
		write_u32(&body, (uint32_t)head_status(head));
		rpc_notify(&head->rpc, ROOT_HEAD, TOPIC_STEP_ENDING, &body);
	}
}

static void announce_loss(struct head *head, const struct action *loss)
{
	struct writer body = { 0 };

	report_on_loss(head->report, loss);
	if (!head->plan->goes_on)
		return;
	fact_write(&(struct fact){ FACT_LOSS, .subject = loss->id, .is_node = loss->is_node,
				   .ending = &loss->ending },
		   &body);
	rpc_notify(&head->rpc, head_agent(head, RPC_ALL), TOPIC_LOSS, &body);
	if (loss->is_node)
		rpc_cancel_all(&head->rpc, head_agent(head, loss->id), RPC_UNREACHABLE);
	tell_root_of_exits(head);
}

static void perform(struct runner *runner, const struct action *action)
{
	struct head *head = CONTAINER_OF(runner, struct head, errors);
	struct signal_call *signal;
	struct writer body = { 0 };

	switch (action->kind) {
	case ACTION_WARN:
		head_say(head, "%s", action->ending.cause);
		break;
	case ACTION_PING:
		rpc_notify(&head->rpc, head_agent(head, action->node), TOPIC_PING, NULL);
		break;
	case ACTION_WATCH:
		write_u32(&body, action->id);
		rpc_notify(&head->rpc, head_agent(head, action->node), TOPIC_WATCH, &body);
		break;
	case ACTION_FAIL_WAIT:
		write_u32(&body, action->id);
		rpc_notify(&head->rpc, head_agent(head, action->node), TOPIC_FAIL_WAIT, &body);
		break;
	case ACTION_LOSE:
		announce_loss(head, action);
		break;
	case ACTION_END:
		announce_end(head, &action->ending);
		break;
	case ACTION_SIGNAL:
		signal = NEW(struct signal_call, { send_signal, .done = on_signal_sent }, head,
			     (int)action->id, .succeeded = head_status(head) == ENDED_WITH_ZERO);
		head->system.launcher_calls->submit(head->system.launcher_calls, &signal->call);
		break;
	}
}

static void serve(struct head *head, const struct rpc_message *message)
{
	services_dispatch(head, message);
	foreign_review(head);
	late_nodes_review(head);
	recording_review(head);
	tell_root_of_exits(head);
}

static void check_closed(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;

	if (!recording_finish(head) || (head->to_root && head->to_root->session.connection &&
					!session_is_flushed(&head->to_root->session)))
		timer_start(head->closing, LIMIT_FULL_QUEUE_MS);
	else if (LIST_EMPTY(&head->children))
		event_base_loopbreak(head->system.events);
}

/* At the root, for a step of any family. Its own step may end before the others. */
static void on_step_ended(struct head *head, uint32_t step, bool has_failed)
{
	struct writer gone = { 0 };

	if (step != RPC_ROOT && job_table_find(head, step)) {
		write_u32(&gone, step);
		rpc_notify(&head->rpc, EVERY_AGENT, TOPIC_STEP_GONE, &gone);
	}
	publish_on_step_ended(head, step);
	step_search_on_step_ended(head, step, has_failed);
	job_table_remove(head, step);
	barrier_fail_doomed(head);
	if (head->is_closing)
		timer_start(head->closing, 0);
}

static void review(evutil_socket_t fd, short what, void *head)
{
	publish_review(head);
	job_barrier_review(head);
}

/* The root has gone, or has dismissed us. Either way the user has had the reason. */
static void on_root_gone(struct link *link)
{
	head_fault(link->head, &(struct ending){ .status = 1 });
}

struct head *head_create(const struct head_plan *plan, struct head_system system,
			 struct contact *contact, struct dconn_error *error)
{
	struct head *head = must(malloc(sizeof(*head)));

	*head = (struct head){
		plan,
		system,
		plan->lineage.step,
		.errors = { { plan->layout, plan->step_name, plan->goes_on,
			      plan->grace_seconds * 1000, plan->watching },
			    .perform = perform },
		.serve = serve,
		.on_step_ended = on_step_ended,
		.lost_after_ms = plan->lost_after_ms,
		.report = report_create(plan),
	};
	head->closing = must(evtimer_new(system.events, check_closed, head));
	head->review = must(evtimer_new(system.events, review, head));
	TAILQ_INIT(&head->held_barriers);
	runner_start(&head->errors, system.events);
	router_open(head);
	late_nodes_open(head);
	time_limit_start(head);
	if (head->step != RPC_ROOT) {
		head->to_root = NEW(struct link, .on_closed = on_root_gone);
		router_add_link(head, head->to_root, plan->lineage.link_fd);
	}
	if (admission_open(head, contact, error))
		return head;
	head_destroy(head);
	return NULL;
}

static enum outcome own_outcome(const struct head *head)
{
	uint32_t started = 0, finalized = 0;

	for (dconn_node node = 0; node < head->plan->layout->node_count; node++) {
		started += head_evidence(head)->nodes[node].progress.started;
		finalized += head_evidence(head)->nodes[node].progress.finalized;
	}
	if (head_status(head) == ENDED_WITH_ZERO)
		return OUTCOME_ENDED_WITH_ZERO;
	if (head_status(head) || (finalized < started && !(head->plan->goes_on && finalized)))
		return OUTCOME_FAILED;
	return started ? OUTCOME_FINALIZED : OUTCOME_UNUSED;
}

void head_close(struct head *head, int signal_number)
{
	const struct head_host *host = head->plan->host;
	struct writer body = { 0 };

	if (signal_number && !LIST_EMPTY(&head->children))
		head->children_status = 128 + signal_number;
	if (!head->is_closing) {
		head->is_closing = true;
		report_on_close(head->report);
		runner_tell(&head->errors, &(struct fact){ FACT_TASKS_ENDED, .node = NO_NODE });
		router_on_all_gone(head);
		on_step_ended(head, RPC_ROOT, own_outcome(head) == OUTCOME_FAILED);
	}
	if (head->step != RPC_ROOT) {
		write_u32(&body, own_outcome(head));
		rpc_notify(&head->rpc, ROOT_HEAD, TOPIC_STEP_OVER, &body);
	} else if (signal_number || head_status(head) || own_outcome(head) == OUTCOME_FAILED ||
		   (host->was_signalled && host->was_signalled())) {
		children_dismiss(head);
	}
}

int head_destroy(struct head *head)
{
	int status = head_status(head);

	time_limit_stop(head);
	if (head->is_closing)
		report_finish(head);
	if (head->children_status && (!status || status == ENDED_WITH_ZERO))
		status = head->children_status;
	job_barrier_close(head);
	peers_close(head);
	discovery_close(head);
	publish_close(head);
	handovers_close(head);
	if (head->to_root)
		router_remove_link(head->to_root);
	free(head->to_root);
	admission_close(head);
	foreign_close(head);
	late_nodes_close(head);
	router_close(head);
	runner_stop(&head->errors);
	report_destroy(head->report);
	step_search_close(head);
	event_free(head->review);
	event_free(head->closing);
	free(head);
	return status;
}
