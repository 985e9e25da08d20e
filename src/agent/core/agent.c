#include "agent/core/agent.h"

#include "util/clock.h"
#include "util/log.h"

struct posted {
	void (*run)(void *argument);
	void *argument;
};

struct fault {
	struct agent *agent;
	struct ending ending;
};

/* A message on its way to the main thread. */
struct arrival {
	struct agent *agent;
	agent_service_fn *serve;
	struct rpc_sender from;
	struct bytes body;
};

static void on_posted(evutil_socket_t fd, short what, void *argument)
{
	struct posted *posted = argument;

	posted->run(posted->argument);
	free(posted);
}

void agent_post(struct agent *agent, void (*run)(void *argument), void *argument, unsigned delay_ms)
{
	const struct timeval delay = timeval_of_ms(delay_ms);

	if (event_base_once(agent->events, -1, EV_TIMEOUT, on_posted,
			    NEW(struct posted, run, argument), &delay) != 0)
		must(NULL);
}

static void take_fault(void *argument)
{
	struct fault *fault = argument;

	fault->agent->on_fault(fault->agent, &fault->ending);
	free(fault);
}

void agent_fault(struct agent *agent, const struct ending *ending)
{
	agent_post(agent, take_fault, NEW(struct fault, agent, *ending), 0);
}

static void serve_arrival(void *argument)
{
	struct arrival *arrival = argument;

	arrival->serve(arrival->agent, arrival->from, &(struct reader){ arrival->body, false });
	free((uint8_t *)arrival->body.data);
	free(arrival);
}

void agent_receive(struct agent *agent, const struct rpc_message *message, bool is_main_thread)
{
	const struct agent_service *service = agent->host->services;
	struct reader body = reader_of(message->body);
	agent_service_fn *serve;

	if (message->kind == RPC_REPLY) {
		rpc_on_reply(&agent->rpc, message);
		return;
	}
	log_debug("%.40s from node %d", message->topic, (int)message->from.address.node);
	while (service->topic && strcmp(service->topic, message->topic) != 0)
		service++;
	serve = message->kind == RPC_CANCEL ? service->cancel : service->serve;
	if (serve && (is_main_thread || service->any_thread))
		serve(agent, message->from, &body);
	else if (serve)
		agent_post(agent, serve_arrival,
			   NEW(struct arrival, agent, serve, message->from,
			       { must_copy(body.rest.data, body.rest.size), body.rest.size }),
			   0);
	else if (message->kind == RPC_REQUEST)
		rpc_reply(&agent->rpc, message->from, RPC_UNSUPPORTED, NULL);
}

pmix_status_t pmix_status_of(enum rpc_status status)
{
	static const pmix_status_t statuses[RPC_STATUSES] = {
		[RPC_OK] = PMIX_SUCCESS,
		[RPC_FAILED] = PMIX_ERROR,
		[RPC_UNREACHABLE] = PMIX_ERR_UNREACH,
		[RPC_TIMED_OUT] = PMIX_ERR_TIMEOUT,
		[RPC_MALFORMED] = PMIX_ERR_BAD_PARAM,
		[RPC_UNSUPPORTED] = PMIX_ERR_NOT_SUPPORTED,
		[RPC_NOT_FOUND] = PMIX_ERR_NOT_FOUND,
		[RPC_DUPLICATE] = PMIX_ERR_DUPLICATE_KEY,
		[RPC_NO_ROOM] = PMIX_ERR_OUT_OF_RESOURCE,
		[RPC_FORBIDDEN] = PMIX_ERR_NO_PERMISSIONS,
		[RPC_LOST] = PMIX_ERR_PROC_TERM_WO_SYNC,
	};

	return statuses[status];
}
