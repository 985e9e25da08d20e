#include "head/services.h"

#include "head/report/report.h"
#include "head/services/barrier.h"
#include "head/services/client_log.h"
#include "head/services/proctable.h"
#include "head/services/publish.h"
#include "head/services/signals.h"
#include "head/spawn/children.h"
#include "head/spawn/spawn.h"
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
} services[] = {
	{ TOPIC_FACT, serve_facts },
	{ TOPIC_PING, serve_ping },
	{ TOPIC_WARNING, report_on_warning },
	{ TOPIC_TIMINGS, report_on_timings },
	{ TOPIC_PUBLISH, publish_serve },
	{ TOPIC_CLIENT_LOG, client_log_serve },
	{ TOPIC_PROCTABLE, proctable_serve },
	{ TOPIC_NAMESPACES, proctable_serve_namespaces },
	{ TOPIC_SIGNAL, signals_serve },
	{ TOPIC_BARRIER, barrier_serve },
	{ TOPIC_RANKS_ENDED, barrier_on_ranks_ended },
	{ TOPIC_SPAWN, spawn_serve },
	{ TOPIC_GET_SPAWN, spawn_serve_request },
	{ TOPIC_READY, spawn_on_ready },
	{ TOPIC_STEP_ENDING, children_on_ending },
	{ TOPIC_STEP_OVER, children_on_over },
};

void services_dispatch(struct head *head, const struct rpc_message *message)
{
	struct reader body = reader_of(message->body);

	log_debug("%.40s from node %d of step %u", message->topic,
		  (int)(message->from.address.node & ~RPC_MONITOR), message->from.address.step);
	for (size_t i = 0; i < COUNT_OF(services); i++) {
		if (strcmp(message->topic, services[i].topic) == 0) {
			services[i].serve(head, message->from, &body);
			return;
		}
	}
	rpc_reply(&head->rpc, message->from, RPC_UNSUPPORTED, NULL);
}
