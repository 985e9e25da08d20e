#include "monitor/reporter.h"

#include <errno.h>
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

	if (STAILQ_EMPTY(&reporter->client.session.kept) && !reporter->rpc.call_count)
		client_close(&reporter->client);
}

/* The messages stay in the session, in case the head can be reached later. */
static void on_down(struct client *client)
{
	rpc_cancel_all(&reporter_of(client)->rpc, OWN_HEAD, RPC_UNREACHABLE);
}

static void connect_to_head(struct reporter *reporter)
{
	if (!reporter->client.redial && !reporter->is_acting_alone)
		client_open(&reporter->client,
			    &(struct client_plan){
				    reporter->rpc.events, reporter->transport, &reporter->auth,
				    ROLE_MONITOR, LIMIT_MONITOR_MOST_MS, renew_credential, NULL,
				    on_message, on_down, .ends_when_refused = true });
}

static enum rpc_status route(struct rpc *rpc, const struct rpc_message *message)
{
	struct reporter *reporter = CONTAINER_OF(rpc, struct reporter, rpc);
	enum rpc_status status;

	if (message->kind != RPC_REQUEST)
		return RPC_UNSUPPORTED;
	status = session_send(&reporter->client.session, message);
	connect_to_head(reporter);
	return reporter->client.is_down || reporter->is_acting_alone ? RPC_UNREACHABLE : status;
}

void reporter_send(struct reporter *reporter, struct writer *facts)
{
	rpc_call(&reporter->rpc, OWN_HEAD, TOPIC_FACT, facts, 0, rpc_ignore_reply, NULL);
}

void reporter_on_handover(struct reporter *reporter, const struct handover_place *place)
{
	if (!reporter->handover.rpc)
		reporter->handover.place = *place;
}

void reporter_finish(struct reporter *reporter, int handover_fd, struct writer *exits)
{
	reporter->handover.fd = handover_fd;
	handover_start(&reporter->handover, &reporter->rpc, exits);
}

/* A head that has never heard of this node takes it to be late, and would wait for it for ever. */
unsigned reporter_limit_ms(const struct reporter *reporter)
{
	const bool has_met = reporter->is_known || reporter->client.has_joined;
	const uint32_t named_ms =
		has_met ? reporter->handover.place.limit_ms : LIMIT_MONITOR_MOST_MS;

	return LIMIT_OFFER_MS +
	       (named_ms ? MIN(named_ms, (uint32_t)LIMIT_MONITOR_MOST_MS) : LIMIT_MONITOR_END_MS);
}

static void settle_fault(struct reporter *reporter)
{
	reporter->is_fault_open = false;
	if (reporter->on_fault_settled)
		reporter->on_fault_settled(reporter);
}

/* A head that is only stopped has the fault in its socket, and prints the line when it runs. */
static bool head_has_fault(const struct reporter *reporter)
{
	const struct rpc_connection *connection = reporter->client.session.connection;

	return reporter->is_known && connection &&
	       connection->transport->delivery(connection) == DELIVERY_DONE;
}

static void perform(struct runner *runner, const struct action *action)
{
	struct reporter *reporter = CONTAINER_OF(runner, struct reporter, errors);

	if (action->kind == ACTION_END && reporter->is_acting_alone)
		ending_say(&action->ending, runner->plan.step_name);
	if (action->kind == ACTION_SIGNAL && !reporter->plan->host->kill_step()) {
		reporter->is_acting_alone = false; /* we are cut off, so only the head can end it */
		connect_to_head(reporter);
	}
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

	if (status == RPC_OK) {
		settle_fault(reporter);
		return;
	}
	reporter->is_acting_alone = !head_has_fault(reporter);
	if (reporter->is_acting_alone)
		client_disconnect(&reporter->client);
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

/* The ping's reply comes after the head has read the news that is kept. */
void reporter_retry_if_refused(struct reporter *reporter)
{
	struct client *client = &reporter->client;

	if (!client->redial || !client->is_down || client->error != ECONNREFUSED ||
	    STAILQ_EMPTY(&client->session.kept))
		return;
	client_retry(client);
	rpc_call(&reporter->rpc, OWN_HEAD, TOPIC_PING, NULL, LIMIT_STALL_MS, rpc_ignore_reply,
		 NULL);
}

/* News that is only in a socket would be lost to a cut. When the step is being killed, it may be.
 */
bool reporter_is_busy(const struct reporter *reporter)
{
	const struct client *client = &reporter->client;

	if (reporter->is_fault_open)
		return true;
	if (client->is_down || reporter->is_acting_alone)
		return false;
	if (reporter->plan->host->was_signalled())
		return reporter->rpc.call_count && !client->failures &&
		       !session_is_flushed(&client->session);
	return reporter->rpc.call_count > 0;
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
	reporter->is_acting_alone = true;
	rpc_cancel_all(&reporter->rpc, OWN_HEAD, RPC_UNREACHABLE);
	client_close(&reporter->client);
	event_free(reporter->idle);
	event_free(reporter->turn);
	writer_free(&reporter->credential);
}
