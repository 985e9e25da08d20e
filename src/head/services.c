#include "head/services.h"

#include "head/report/recording.h"
#include "head/report/report.h"
#include "head/services/barrier.h"
#include "head/services/client_log.h"
#include "head/services/discovery.h"
#include "head/services/drain.h"
#include "head/services/handover.h"
#include "head/services/job_barrier.h"
#include "head/services/proctable.h"
#include "head/services/publish.h"
#include "head/services/signals.h"
#include "head/services/step_search.h"
#include "head/services/unread_pmi.h"
#include "head/spawn/children.h"
#include "head/spawn/spawn.h"
#include "head/status/survey.h"
#include "util/log.h"

static void serve_facts(struct head *head, struct rpc_sender from, struct reader *body)
{
	const bool is_own_node = from.address.step == head->step && from.address.node != RPC_HEAD;

	runner_read(&head->errors, is_own_node ? from.address.node & ~RPC_MONITOR : NO_NODE, body);
	rpc_reply(&head->rpc, from, body->failed ? RPC_MALFORMED : RPC_OK, NULL);
}

static void serve_ping(struct head *head, struct rpc_sender from, struct reader *body)
{
	rpc_reply(&head->rpc, from, RPC_OK, NULL);
}

static const struct {
	const char *topic;
	head_service_fn *serve;
	head_service_fn *cancel; /* for a service that holds requests */
} services[] = {
	{ TOPIC_FACT, .serve = serve_facts },
	{ TOPIC_PING, .serve = serve_ping },
	{ TOPIC_HANDOVER, .serve = handover_serve },
	{ TOPIC_UNREAD_PMI, .serve = unread_pmi_serve },
	{ TOPIC_LEFT_DATA, .serve = handover_serve_get, .cancel = handover_cancel_get },
	{ TOPIC_WARNING, .serve = report_on_warning },
	{ TOPIC_TIMINGS, .serve = report_on_timings },
	{ TOPIC_FALLBACK, .serve = report_on_fallback },
	{ TOPIC_RECORD, .serve = recording_serve },
	{ TOPIC_PUBLISH, .serve = publish_serve, .cancel = publish_cancel },
	{ TOPIC_CLIENT_LOG, .serve = client_log_serve },
	{ TOPIC_PROCTABLE, .serve = proctable_serve },
	{ TOPIC_NAMESPACES, .serve = proctable_serve_namespaces },
	{ TOPIC_STATUS, .serve = status_serve },
	{ TOPIC_DRAIN, .serve = drain_serve },
	{ TOPIC_SIGNAL, .serve = signals_serve },
	{ TOPIC_BARRIER, .serve = barrier_serve, .cancel = barrier_cancel },
	{ TOPIC_RANKS_ENDED, .serve = barrier_on_ranks_ended },
	{ TOPIC_INVITATION, .serve = discovery_on_invitation },
	{ TOPIC_JOB_BARRIER, .serve = job_barrier_serve, .cancel = job_barrier_cancel },
	{ TOPIC_FIND_STEP, .serve = step_search_serve },
	{ TOPIC_STEP_FAILED, .serve = step_search_on_step_failed },
	{ TOPIC_STEP_GONE, .serve = step_search_on_step_gone },
	{ TOPIC_SHARE_NAMES, .serve = publish_on_shared },
	{ TOPIC_SPAWN, .serve = spawn_serve, .cancel = spawn_cancel },
	{ TOPIC_GET_SPAWN, .serve = spawn_serve_request },
	{ TOPIC_READY, .serve = spawn_on_ready },
	{ TOPIC_PROGRAM_FAILED, .serve = spawn_on_program_failed },
	{ TOPIC_STEP_ENDING, .serve = children_on_ending },
	{ TOPIC_STEP_OVER, .serve = children_on_over },
};

void services_dispatch(struct head *head, const struct rpc_message *message)
{
	struct reader body = reader_of(message->body);
	head_service_fn *serve = NULL;

	log_debug("%.40s from node %d of step %u", message->topic,
		  (int)(message->from.address.node & ~RPC_MONITOR), message->from.address.step);
	for (size_t i = 0; i < COUNT_OF(services) && !serve; i++)
		if (strcmp(message->topic, services[i].topic) == 0)
			serve = message->kind == RPC_CANCEL ? services[i].cancel
							    : services[i].serve;
	if (serve)
		serve(head, message->from, &body);
	else if (message->kind == RPC_REQUEST)
		rpc_reply(&head->rpc, message->from, RPC_UNSUPPORTED, NULL);
}
