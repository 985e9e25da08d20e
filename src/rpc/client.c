#include "rpc/client.h"

#include <errno.h>
#include <sodium.h>
#include <sys/param.h>

#include "config/limits.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/must.h"
#include "util/text.h"

/* A busy head may close a connection before it has read the hello, and a credential may expire. */
#define MOST_REFUSALS 5
#define FIRST_PAUSE_DIVISOR 4

static struct client *client_of(struct session *session)
{
	return CONTAINER_OF(session, struct client, session);
}

/*
 * Only a head that has proved itself may send more than this one frame. A monitor is root, and the
 * head is the user's, so it never takes a large one.
 */
static bool on_first_frame(struct rpc_connection *connection, enum rpc_frame type,
			   struct reader *body)
{
	struct client *client = client_of(connection->owner);
	const bool is_first = !client->has_joined;
	struct wake_token token;
	struct welcome welcome;

	if (type == RPC_FRAME_REFUSED)
		return error_set(&client->refusal, "%s", read_text(body));
	if (type != RPC_FRAME_WELCOME ||
	    !welcome_open(&welcome, client->plan.auth, client->plan.role, client->hellos,
			  body->rest))
		return false;
	log_info("%s the head", is_first ? "joined" : "resumed the session with");
	if (client->plan.role == ROLE_AGENT)
		connection->max_frame = RPC_MAX_FRAME;
	connection->on_frame = session_on_frame;
	token = wake_token_of(client->plan.auth, client->plan.role, client->hellos);
	connection->transport->listen_for_wake(connection, &token);
	client->has_joined = client->is_welcome = true;
	client->is_down = false;
	client->failing_ms = client->reset_ms = client->failures = client->refusals = 0;
	if (is_first && client->plan.on_joined)
		client->plan.on_joined(client, &welcome);
	sodium_memzero(&welcome, sizeof(welcome));
	return true;
}

/* Messages follow the hello at once, so that a monitor can leave without waiting for an answer. */
static void dial(evutil_socket_t fd, short what, void *argument)
{
	struct client *client = argument;
	const struct client_plan *plan = &client->plan;
	struct rpc_connection *connection;
	struct writer hello = { 0 };

	if (!client->has_joined && plan->renew_credential)
		plan->renew_credential(client);
	client->refusal.text[0] = '\0';
	client->dialled_ms = clock_ms();
	connection = plan->transport->dial(plan->events, &plan->auth->head);
	hello_seal(plan->auth, plan->role, ++client->hellos, &hello);
	transport_send(connection, RPC_FRAME_HELLO, &hello);
	session_attach(&client->session, connection);
	connection->max_frame = MAX_HELLO;
	connection->on_frame = on_first_frame;
}

/* A node that has never joined gives up at once if nothing listens, or if it is refused often. */
static bool has_run_out(const struct client *client)
{
	if (MAX(client->failing_ms, client->reset_ms) >= client->plan.limit_ms)
		return true;
	if (client->error == ECONNREFUSED)
		return !client->has_joined || client->plan.ends_when_refused;
	return !client->has_joined && client->refusals >= MOST_REFUSALS;
}

static void on_broken(struct session *session, int error)
{
	struct client *client = client_of(session);
	const unsigned pause_ms =
		MIN(client->failures, FIRST_PAUSE_DIVISOR) * LIMIT_REDIAL_MS / FIRST_PAUSE_DIVISOR;
	uint64_t *spent_ms = error == ECONNRESET ? &client->reset_ms : &client->failing_ms;

	log_info("the connection to the head has ended (%s)", error ? strerror(error) : "closed");
	if (!client->is_welcome)
		*spent_ms += MIN(clock_ms() - client->dialled_ms, LIMIT_STALL_MS) + pause_ms;
	client->is_welcome = false;
	client->error = error;
	client->failures++;
	client->refusals += !error || error == EPROTO;
	timer_start(client->redial, pause_ms);
	if (!client->is_down && has_run_out(client)) {
		client->is_down = true;
		client->plan.on_down(client);
	}
}

void client_open(struct client *client, const struct client_plan *plan)
{
	client->plan = *plan;
	client->session.on_message = plan->on_message;
	client->session.on_broken = on_broken;
	client->redial = must(evtimer_new(plan->events, dial, client));
	timer_start(client->redial, 0);
}

void client_retry(struct client *client)
{
	client->is_down = false;
	if (!client->session.connection)
		timer_start(client->redial, 0);
}

void client_disconnect(struct client *client)
{
	session_disconnect(&client->session);
	event_discard(client->redial);
	client->redial = NULL;
	client->is_welcome = false;
}

void client_close(struct client *client)
{
	client_disconnect(client);
	session_close(&client->session, NULL);
}
