#include "monitor/reporter.h"

#include <sys/param.h>

#include "config/limits.h"
#include "rpc/topics.h"
#include "util/clock.h"
#include "util/must.h"

/* Nodes from this id on wait alike. */
#define LAST_TURN 10

static struct reporter *reporter_of(struct client *client)
{
	return CONTAINER_OF(client, struct reporter, client);
}

/* If the launcher cannot make a new one, the old one may still do. */
struct bytes reporter_credential(struct reporter *reporter)
{
	const struct monitor_host *host = reporter->plan->host;
	struct writer fresh = { 0 };

	if (host->make_credential && !reporter->is_known && auth_is_stale(&reporter->auth) &&
	    host->make_credential(auth_claim(&reporter->auth).text, &fresh)) {
		writer_free(&reporter->credential);
		write_moved(&reporter->credential, &fresh);
		reporter->auth.credential = must_write(&reporter->credential);
		reporter->auth.issued_ms = clock_ms();
	}
	writer_free(&fresh);
	return reporter->auth.credential;
}

static void renew_credential(struct client *client)
{
	reporter_credential(reporter_of(client));
}

static void on_message(struct session *session, struct rpc_message *message)
{
	struct reporter *reporter = reporter_of(CONTAINER_OF(session, struct client, session));

	if (message->kind == RPC_REPLY)
		rpc_on_reply(&reporter->rpc, message);
	timer_start(reporter->idle, 0);
}

/* So that the head needs no second descriptor for each node. */
static void on_idle(evutil_socket_t fd, short what, void *argument)
{
	struct reporter *reporter = argument;

	if (STAILQ_EMPTY(&reporter->client.session.kept))
		client_close(&reporter->client);
}

/* The messages stay in the session, in case the head can be reached later. */
static void on_down(struct client *client)
{
	rpc_cancel_all(&reporter_of(client)->rpc, OWN_HEAD, RPC_UNREACHABLE);
}

static enum rpc_status route(struct rpc *rpc, const struct rpc_message *message)
{
	struct reporter *reporter = CONTAINER_OF(rpc, struct reporter, rpc);
	enum rpc_status status;

	if (message->kind != RPC_REQUEST)
		return RPC_UNSUPPORTED;
	status = session_send(&reporter->client.session, message);
	if (!reporter->client.redial)
		client_open(&reporter->client,
			    &(struct client_plan){ rpc->events, reporter->transport,
						   &reporter->auth, ROLE_MONITOR,
						   LIMIT_MONITOR_REPLY_MS, LIMIT_MONITOR_REPLY_MS,
						   renew_credential, NULL, on_message, on_down });
	return reporter->client.is_down ? RPC_UNREACHABLE : status;
}

static void ignore_reply(void *context, enum rpc_status status, struct reader *body)
{
}

void reporter_send(struct reporter *reporter, struct writer *facts)
{
	rpc_call(&reporter->rpc, OWN_HEAD, TOPIC_FACT, facts, 0, ignore_reply, NULL);
}

static void settle_fault(struct reporter *reporter)
{
	reporter->is_fault_open = false;
	if (reporter->on_fault_settled)
		reporter->on_fault_settled(reporter);
}

/* A head that is only stopped has the fault in its socket, and prints the line when it runs again.
 */
static void perform(struct runner *runner, const struct action *action)
{
	const struct reporter *reporter = CONTAINER_OF(runner, struct reporter, errors);

	if (action->kind == ACTION_END &&
	    !(reporter->is_known && session_is_flushed(&reporter->client.session)))
		ending_say(&action->ending, runner->plan.step_name);
	if (action->kind == ACTION_SIGNAL)
		reporter->plan->host->kill_step();
}

static void on_turn(evutil_socket_t fd, short what, void *argument)
{
	struct reporter *reporter = argument;
	const struct job *job = reporter->plan->job;

	if (!reporter->plan->host->was_signalled()) {
		reporter->errors = (struct runner){ { &job->layout, .step_name = job->step_name },
						    .perform = perform };
		reporter->fault.status =
			1; /* nothing here can set the launcher's, or wait for an exit */
		reporter->fault.has_exiting_rank = false;
		runner_start(&reporter->errors, reporter->rpc.events);
		runner_tell(&reporter->errors,
			    &(struct fact){ FACT_FAULT, NO_NODE, .ending = &reporter->fault });
		runner_stop(&reporter->errors);
	}
	settle_fault(reporter);
}

static void on_fault_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct reporter *reporter = context;
	const uint32_t turn = reporter->is_decided ? 0 : MIN(reporter->auth.node, LAST_TURN);

	if (status == RPC_OK)
		settle_fault(reporter);
	else
		timer_start(reporter->turn, turn * LIMIT_STAGGER_MS);
}

void reporter_fault(struct reporter *reporter, const struct ending *ending, bool is_decided)
{
	struct writer body = { 0 };

	if (reporter->fault.status)
		return;
	reporter->fault = *ending;
	reporter->is_fault_open = true;
	reporter->is_decided = is_decided;
	if (!is_decided && !reporter->plan->job->simulated)
		ending_log(ending, reporter->plan->job->step_name);
	fact_write(&(struct fact){ FACT_FAULT, .ending = ending }, &body);
	rpc_call(&reporter->rpc, OWN_HEAD, TOPIC_FACT, &body,
		 is_decided ? LIMIT_VERDICT_MS : LIMIT_MONITOR_REPLY_MS, on_fault_reply, reporter);
}

bool reporter_is_busy(const struct reporter *reporter)
{
	const struct session *session = &reporter->client.session;

	return reporter->is_fault_open ||
	       (!STAILQ_EMPTY(&session->kept) && !session_is_flushed(session) &&
		!reporter->client.is_down &&
		!(reporter->client.failures && reporter->plan->host->was_signalled()));
}

void reporter_open(struct reporter *reporter, const struct monitor_plan *plan,
		   struct event_base *events, const struct rpc_transport *transport)
{
	reporter->plan = plan;
	reporter->auth = plan->job->auth;
	reporter->transport = transport;
	reporter->idle = must(evtimer_new(events, on_idle, reporter));
	reporter->turn = must(evtimer_new(events, on_turn, reporter));
	rpc_init(&reporter->rpc, events, OWN_AGENT(reporter->auth.node | RPC_MONITOR), route);
}

void reporter_close(struct reporter *reporter)
{
	rpc_cancel_all(&reporter->rpc, OWN_HEAD, RPC_UNREACHABLE);
	client_close(&reporter->client);
	event_free(reporter->idle);
	event_free(reporter->turn);
	writer_free(&reporter->credential);
}
