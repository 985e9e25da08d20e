/*
 * A real head, with its error manager and its services, and a session from each agent and monitor.
 * An input is a byte that shapes the step, and a script whose subjects are nodes.
 */
#include "rpc_head.h"

#include <event2/event.h>
#include <signal.h>
#include <sodium.h>

#include "common/layouts.h"
#include "common/world.h"
#include "config/limits.h"
#include "head/head.h"
#include "parts.h"
#include "rpc/session.h"
#include "util/io.h"

/* An agent or a monitor. */
struct peer {
	struct session session;
	int fd; /* of its connection */
	dconn_node node;
	enum role role;
	uint64_t hellos;
	bool is_refused; /* its last hello had no welcome */
};

static struct {
	uint8_t shape;
	struct layout layout;
	struct event_base *events;
	struct head *head;
	struct contact contact;
	struct port_plan *port;
	struct offload offload;
	struct peer peers[MOST_NODES][ROLES];
	unsigned accepted;
	struct inviter inviter;
	struct invitee outsider;
	struct played played;
} test;

static bool check_credential(struct bytes credential, const char *claim,
			     struct dconn_error *why_not)
{
	const bool good = bytes_equal(credential, BYTES('o', 'k'));

	test.accepted += good;
	return good || error_set(why_not, "it is not ok");
}

static bool signal_step(int signal_number, bool succeeded)
{
	require(++test.played.kills <= 2 &&
		signal_number == (test.played.kills == 1 ? SIGTERM : SIGKILL));
	return !(test.shape & SHAPE_KILL_FAILS);
}

static enum spawn_fault plan_step(const struct step_request *request, struct command *command,
				  struct dconn_error *error)
{
	require(request->spawn->rank_count > 0 && request->spawn->rank_count <= MAX_RANKS);
	error_set(error, "there is no room for %s on %s", request->name, request->parent_host);
	return SPAWN_NO_ROOM;
}

static void run_call(evutil_socket_t fd, short what, void *argument)
{
	struct blocking_call *call = argument;

	call->run(call);
	call->done(call);
}

static void submit(struct offload *offload, struct blocking_call *call)
{
	require(event_base_once(test.events, -1, EV_TIMEOUT, run_call, call, NULL) == 0);
}

static struct listener *note_port(struct port_plan *plan, uint16_t *port, struct dconn_error *error)
{
	test.port = plan;
	return tcp_transport.listen(plan, port, error);
}

static void on_loss(const struct peer *peer, struct reader *body)
{
	unsigned *lost = test.played.lost[peer->node][peer->role];
	struct ending ending;
	struct fact fact;

	require(fact_read(&fact, &ending, body, &test.layout) && fact.kind == FACT_LOSS);
	require((test.shape & SHAPE_GOES_ON) && !(lost[fact.is_node] & 1U << fact.subject));
	lost[fact.is_node] |= 1U << fact.subject;
}

/* Whatever it is told, the head itself says only what an agent can take. */
static void on_message(struct session *session, struct rpc_message *message)
{
	struct reader body = reader_of(message->body);
	const char *topic = message->topic;

	test.played.replies += message->kind == RPC_REPLY;
	if (message->kind == RPC_REPLY || rpc_is_outside(message->from.address.step))
		return;
	if (message->from.address.node != RPC_HEAD) {
		require((message->from.address.node & ~RPC_MONITOR) < test.layout.node_count);
		return;
	}
	if (strcmp(topic, TOPIC_LOSS) == 0)
		on_loss(CONTAINER_OF(session, struct peer, session), &body);
	else if (strcmp(topic, TOPIC_ENDING) == 0)
		require(ending_read(&body).cause[0] && head_status(test.head));
	else if (strcmp(topic, TOPIC_KILL) == 0)
		require(read_u32(&body) && head_status(test.head));
	else if (strcmp(topic, TOPIC_NODE_GONE) == 0)
		read_below(&body, test.layout.node_count);
	else if (strcmp(topic, TOPIC_FAIL_WAIT) == 0 || strcmp(topic, TOPIC_WATCH) == 0 ||
		 strcmp(topic, TOPIC_STEP_GONE) == 0)
		read_u32(&body);
	else if (strcmp(topic, TOPIC_SIGNAL) == 0 || strcmp(topic, TOPIC_DRAIN) == 0 ||
		 strcmp(topic, TOPIC_PROCTABLE) == 0 || strcmp(topic, TOPIC_STATUS) == 0 ||
		 strcmp(topic, TOPIC_FIND_STEP) == 0 || strcmp(topic, TOPIC_NEW_STEP) == 0 ||
		 strcmp(topic, TOPIC_CONFIRM) == 0)
		return;
	else
		require(strcmp(topic, TOPIC_PING) == 0);
	require(reader_done(&body));
}

static void on_broken(struct session *session, int error)
{
}

static bool on_first_frame(struct rpc_connection *connection, enum rpc_frame type,
			   struct reader *body)
{
	if (type == RPC_FRAME_REFUSED) {
		read_text(body);
		require(reader_done(body));
		return false;
	}
	require(type == RPC_FRAME_WELCOME && test.accepted);
	test.played.welcomed++;
	CONTAINER_OF(connection->owner, struct peer, session)->is_refused = false;
	connection->on_frame = session_on_frame;
	return true;
}

/* Sends the hello first, unless it is NULL, and frees it. */
static void dial(struct peer *peer, struct writer *hello)
{
	struct rpc_connection *connection;
	int pair[2];

	world_connect(pair);
	test.port->on_accept(test.port->owner, tcp_adopt(test.events, pair[0]));
	peer->fd = pair[1];
	connection = tcp_adopt(test.events, peer->fd);
	if (hello)
		transport_send(connection, RPC_FRAME_HELLO, hello);
	session_attach(&peer->session, connection);
	connection->on_frame = on_first_frame;
}

/* Whatever address an invitation has, no real connection is made. */
static struct rpc_connection *dial_outsider(struct event_base *events, const struct endpoint *to)
{
	int pair[2];

	world_connect(pair);
	if (test.outsider.session.connection || test.outsider.last_hello ||
	    to->port != test.inviter.contact.port)
		close(pair[0]);
	else
		test.inviter.port_plan.on_accept(&test.inviter, tcp_adopt(events, pair[0]));
	return tcp_adopt(events, pair[1]);
}

static void on_outsider_joined(struct inviter *inviter, struct invitee *invitee,
			       const struct hello *hello)
{
}

static void on_outsider_message(struct session *session, struct rpc_message *message)
{
	test.played.outsider_messages++;
}

/* Random numbers are counted, so each run has the same invitation. */
static struct invitation open_outsider(void)
{
	test.inviter.on_joined = on_outsider_joined;
	test.outsider.session = (struct session){ on_outsider_message, .on_broken = on_broken };
	require(inviter_open(&test.inviter, test.events, &tcp_transport, NULL,
			     (struct port_range){ 0 }, NULL));
	return inviter_invite(&test.inviter, &test.outsider);
}

struct auth rpc_head_auth(dconn_node node, struct key head_key)
{
	static const uint8_t credential[] = { 'o', 'k' };

	return (struct auth){ .head_key = head_key,
			      .node = node,
			      .node_key = { { (uint8_t)node } },
			      .credential = { credential, sizeof(credential) } };
}

/* A hello costs more than all else, so a peer that was refused gives up. */
static void do_say(struct peer *peer, struct reader *body)
{
	const struct auth auth = rpc_head_auth(peer->node, test.contact.head_key);
	struct writer hello = { 0 };
	struct rpc_message message;

	if (rpc_message_read(&message, body->rest))
		require(session_send(&peer->session, &message) == RPC_OK);
	if (peer->session.connection || peer->is_refused)
		return;
	peer->is_refused = true;
	hello_seal(&auth, peer->role, ++peer->hellos, &hello);
	dial(peer, &hello);
}

static void do_seal(struct peer *peer, struct reader *body)
{
	const size_t size = body->rest.size + crypto_box_SEALBYTES;
	uint8_t *box = malloc(size);
	struct writer hello = { 0 };

	require(box && crypto_box_seal(box, body->rest.data, body->rest.size,
				       test.contact.head_key.bytes) == 0);
	write_raw(&hello, box, size);
	dial(peer, &hello);
	free(box);
}

static void do_write(struct peer *peer, struct reader *body)
{
	if (!peer->session.connection)
		dial(peer, NULL);
	write_all(peer->fd, body->rest);
}

static void do_close(struct peer *peer, struct reader *body)
{
	if (peer->session.connection)
		tcp_transport.close(peer->session.connection);
	peer->session.connection = NULL;
}

static void do_wait(struct peer *peer, struct reader *body)
{
	for (unsigned ticks = read_u8(body) % 128; ticks > 0; ticks--) {
		world_pass_ms(LIMIT_TICK_MS);
		world_turn(test.events);
	}
}

static void take(struct step step)
{
	static void (*const moves[MOVES])(struct peer * peer, struct reader * body) = {
		[SAY] = do_say,     [SEAL] = do_seal, [WRITE] = do_write,
		[CLOSE] = do_close, [WAIT] = do_wait,
	};
	const dconn_node node = step.subject % MONITOR % test.layout.node_count;
	struct rpc_message message;

	if (step.subject == OUTSIDER && rpc_message_read(&message, step.body.rest))
		require(session_send(&test.outsider.session, &message) == RPC_OK);
	else
		moves[step.kind % MOVES](
			&test.peers[node][step.subject & MONITOR ? ROLE_MONITOR : ROLE_AGENT],
			&step.body);
	world_turn(test.events);
}

/* Returns the step's status. */
static int close_step(void)
{
	int status;

	for (dconn_node node = 0; node < MOST_NODES; node++)
		for (enum role role = 0; role < ROLES; role++)
			session_close(&test.peers[node][role].session, NULL);
	invitee_close(&test.outsider);
	inviter_close(&test.inviter);
	world_turn(test.events);
	head_close(test.head, 0);
	world_turn(test.events);
	status = head_destroy(test.head);
	require(status || !test.played.kills);
	event_base_free(test.events);
	layout_free(&test.layout);
	return status;
}

struct played rpc_head_play(uint8_t shape, struct bytes script)
{
	static const struct head_host host = { check_credential, signal_step,
					       .plan_step = plan_step };
	const uint32_t nodes = 1 + (shape & SHAPE_NODES);
	const struct head_plan plan = { &host,
					"17.0",
					&test.layout,
					.report = shape & SHAPE_REPORT,
					.goes_on = shape & SHAPE_GOES_ON,
					.grace_seconds = 1,
					.nspace = "slurm.pmix.17.0",
					.lost_after_ms = 60000 };
	struct rpc_transport transport = tcp_transport;

	memset(&test, 0, sizeof(test));
	test.shape = shape;
	test.layout = layout_finished(nodes, nodes * RANKS_PER_NODE);
	test.events = must(event_base_new());
	test.offload.submit = submit;
	transport.listen = note_port;
	transport.dial = dial_outsider;
	test.played.invitation = open_outsider();
	for (dconn_node node = 0; node < nodes; node++)
		for (enum role role = 0; role < ROLES; role++)
			test.peers[node][role] = (struct peer){
				{ on_message, .on_broken = on_broken }, .node = node, .role = role
			};
	test.head = head_create(&plan,
				(struct head_system){ test.events, &transport, &test.offload,
						      &test.offload, &test.offload },
				&test.contact, NULL);
	require(test.head);
	script_play(script, take);
	test.played.status = close_step();
	return test.played;
}

static void run(struct bytes input)
{
	struct reader reader = reader_of(input);
	const uint8_t shape = read_u8(&reader);

	rpc_head_play(shape, reader.rest);
}

const struct part rpc_head = { .run = run, .make_seeds = rpc_head_make_seeds };
