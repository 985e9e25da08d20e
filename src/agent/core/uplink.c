#include "agent/core/uplink.h"

#include <errno.h>

#include "agent/core/mesh.h"
#include "agent/core/report.h"
#include "rpc/client.h"
#include "util/log.h"

struct uplink {
	struct agent *agent;
	struct client client;
	bool goes_on;
};

/* A message on its way to the main thread. */
struct outgoing {
	struct agent *agent;
	struct rpc_message message; /* it points into `copy` */
	char copy[];
};

static struct agent *agent_of(struct client *client)
{
	return CONTAINER_OF(client, struct uplink, client)->agent;
}

static void send_to_head(void *argument)
{
	struct outgoing *outgoing = argument;
	struct agent *agent = outgoing->agent;
	struct client *client = &agent->uplink->client;
	const bool is_request = outgoing->message.kind == RPC_REQUEST;
	enum rpc_status status = RPC_UNREACHABLE;

	if (!client->is_down || (client->redial && !is_request))
		status = session_send(&client->session, &outgoing->message);
	if (status != RPC_OK && is_request) {
		rpc_cancel(&agent->rpc, outgoing->message.from.id, status);
	} else if (status == RPC_NO_ROOM) {
		const struct ending ending = ending_of(
			"Is srun stopped?", "%s has no room for more messages to the launcher",
			job_host(&agent->job));

		agent_fault(agent, &ending);
	}
	free(outgoing);
}

static enum rpc_status route(struct rpc *rpc, const struct rpc_message *message)
{
	struct agent *agent = CONTAINER_OF(rpc, struct agent, rpc);
	const size_t topic_size = strlen(message->topic) + 1;
	struct rpc_message local = *message;
	struct outgoing *outgoing;

	if (rpc_address_equals(message->to, DIRECT_AGENT(agent->job.auth.node))) {
		local.from.address = message->to;
		agent_receive(agent, &local, false);
	} else if (message->to.step == RPC_DIRECT) {
		mesh_send(agent, message);
	} else {
		outgoing = must(malloc(sizeof(*outgoing) + topic_size + message->body.size));
		*outgoing = (struct outgoing){ agent, *message };
		outgoing->message.topic = memcpy(outgoing->copy, message->topic, topic_size);
		if (message->body.size)
			outgoing->message.body.data =
				memcpy(outgoing->copy + topic_size, message->body.data,
				       message->body.size);
		agent_post(agent, send_to_head, outgoing, 0);
	}
	return RPC_OK;
}

void uplink_init(struct agent *agent)
{
	agent->uplink = NEW(struct uplink, .agent = agent);
	rpc_init(&agent->rpc, agent->events, OWN_AGENT(agent->job.auth.node), route);
}

struct ending uplink_failure(const struct agent *agent)
{
	const struct client *client = &agent->uplink->client;

	if (client->refusal.text[0])
		return ending_of(
			"Do the two hosts have the same time, and the same key for Slurm's "
			"AuthType?",
			"the launcher refuses the credential of %s (%s)", job_host(&agent->job),
			client->refusal.text);
	return ending_of("Is a firewall blocking SrunPortRange on the launcher's host?",
			 "the launcher cannot be reached from %s (%s: %s)", job_host(&agent->job),
			 endpoint_text(&agent->job.auth.head).text,
			 client->error ? strerror(client->error) : "it would not let this node in");
}

/* A cut may heal, and other nodes may be waiting for this one. A refusal is for good. */
static bool may_still_join(const struct client *client)
{
	return client->error == ETIMEDOUT || client->error == EHOSTUNREACH ||
	       client->error == ENETUNREACH || client->error == ECONNRESET;
}

/* By itself this ends nothing: connections that are up need no head. */
static void on_down(struct client *client)
{
	struct agent *agent = agent_of(client);
	const struct ending failure = uplink_failure(agent);

	log_warn("%s", failure.cause);
	if (!client->has_joined && !may_still_join(client))
		client_close(client);
	if (!client->has_joined)
		mesh_fail(agent, &failure);
	rpc_cancel_all(&agent->rpc, EVERY_AGENT, RPC_UNREACHABLE);
}

static void on_joined(struct client *client, const struct welcome *welcome)
{
	const struct rpc_connection *connection = client->session.connection;
	struct agent *agent = agent_of(client);

	agent->uplink->goes_on = welcome->goes_on;
	agent->host->tell_monitor(agent, &(struct note){ .kind = NOTE_JOINED });
	report_mark(agent, MOMENT_JOINED, 0);
	mesh_open(agent, welcome->secret, connection->transport->local_ip(connection));
	report_fact(agent, &(struct fact){ .kind = FACT_READY });
}

static void on_message(struct session *session, struct rpc_message *message)
{
	agent_receive(agent_of(CONTAINER_OF(session, struct client, session)), message, true);
}

static void renew_credential(struct client *client)
{
	struct agent *agent = agent_of(client);

	if (agent->host->renew_credential && auth_is_stale(&agent->job.auth))
		agent->host->renew_credential(agent);
}

void uplink_start(struct agent *agent)
{
	report_mark(agent, MOMENT_DIALLED, 0);
	client_open(&agent->uplink->client,
		    &(struct client_plan){ agent->events, agent->host->transport, &agent->job.auth,
					   ROLE_AGENT, agent_lost_after_ms(agent), renew_credential,
					   on_joined, on_message, .on_down = on_down });
}

void uplink_export(const struct agent *agent, struct writer *messages)
{
	session_export(&agent->uplink->client.session, messages);
}

enum uplink_state uplink_state(const struct agent *agent)
{
	if (!agent->uplink->client.has_joined)
		return UPLINK_JOINING;
	return agent->uplink->client.is_down ? UPLINK_DOWN : UPLINK_JOINED;
}

bool uplink_step_goes_on(const struct agent *agent)
{
	return agent->uplink->goes_on;
}
