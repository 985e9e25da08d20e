/*
 * A real agent's core, once it has joined. An input is a byte that picks its node and says whether
 * the step goes on, and a script. Its instance of libdconn has only the relay, and no thread.
 */
#include <event2/event.h>
#include <event2/thread.h>
#include <search.h>
#include <signal.h>

#include "agent/control/control.h"
#include "agent/core/other_steps.h"
#include "agent/core/ranks.h"
#include "agent/core/uplink.h"
#include "common/heap.h"
#include "common/layouts.h"
#include "common/world.h"
#include "errmgr/fact.h"
#include "parts.h"
#include "status/gather.h"
#include "util/backend_list.h"

#define NODES 5
#define RANKS 10
#define GOES_ON 0x80

enum move {
	MESSAGE, /* from the head, or from a peer if its sender's step is RPC_DIRECT */
	GET,     /* a local rank wants that rank's data */
	WAIT,    /* so many ticks */
	CRASH,   /* a local rank does */
	ABORT,   /* likewise, with that status */
	MOVES,
};

INSTEAD_OF(tsearch);
REAL(tsearch);

static struct {
	struct agent agent;
	bool is_joining;
	void **fence_tree;
	struct rpc_connection connection;
	uint64_t sent, received;
	unsigned lost[2]; /* ranks and nodes, as bits */
	unsigned open_gets, endings, other_count;
	struct layout others[8]; /* heap.c does not see their host names */
	unsigned effects;        /* all that came out of the agent */
} test;

/* heap.c does not see the nodes of a tree. The first that joining fills is that of the fences. */
void *instead_of_tsearch(const void *key, void **root, int (*compare)(const void *, const void *))
{
	if (test.is_joining && !test.fence_tree)
		test.fence_tree = root;
	return real_tsearch(key, root, compare);
}

/* The agent says only what the head can take, in order. */
static void take_frame(struct rpc_connection *connection, enum rpc_frame type, struct bytes bytes)
{
	struct reader frame = reader_of(bytes);
	struct rpc_message message;

	if (type == RPC_FRAME_HELLO)
		return;
	require(read_u64(&frame) <= test.sent);
	if (type == RPC_FRAME_ACK)
		return;
	require(read_u64(&frame) == test.received++);
	if (rpc_message_read(&message, frame.rest))
		test.effects++;
	else /* no head passes on a request from such an address */
		require(message.kind == RPC_REPLY &&
			(message.to.step == RPC_ALL || message.to.node == RPC_ALL));
}

static struct rpc_connection *dial(struct event_base *events, const struct endpoint *to)
{
	return &test.connection;
}

static void ignore_wakes(struct rpc_connection *connection, const struct wake_token *token)
{
}

static struct in6_addr local_ip(const struct rpc_connection *connection)
{
	return in6addr_loopback;
}

static void tell_monitor(struct agent *agent, const struct note *note)
{
	require(note->kind == NOTE_JOINED || note->kind == NOTE_PHASE ||
		note->kind == NOTE_SETTLED || (note->ending.status && ++test.endings == 1));
}

static void signal_tasks(struct agent *agent, int signal_number)
{
	require(signal_number == SIGTERM || signal_number == SIGKILL);
	test.effects++;
}

static void on_loss(struct agent *agent, bool is_node, uint32_t id)
{
	require(id < (is_node ? NODES : RANKS) && !(test.lost[is_node] & 1U << id));
	test.lost[is_node] |= 1U << id;
	test.effects++;
}

static void on_got(void *context, pmix_status_t status, struct bytes entries)
{
	require(test.open_gets-- > 0);
	test.effects += status == PMIX_SUCCESS;
}

/* Frees the body. */
static bool give_frame(enum rpc_frame type, struct writer *body)
{
	struct reader reader = reader_of(writer_bytes(body));
	const bool is_taken = test.connection.on_frame(&test.connection, type, &reader);

	writer_free(body);
	return is_taken;
}

static void give_message(struct bytes bytes)
{
	struct writer frame = { 0 };
	struct rpc_message message;
	const bool is_valid = rpc_message_read(&message, bytes);

	if (is_valid && message.from.address.step == RPC_DIRECT) {
		message.from.address.node %= NODES; /* libdconn names the sender */
		agent_receive(&test.agent, &message, false);
		return;
	}
	write_u64(&frame, test.received);
	write_u64(&frame, test.sent);
	write_raw(&frame, bytes.data, bytes.size);
	test.sent += is_valid;
	require(give_frame(RPC_FRAME_MESSAGE, &frame) == is_valid);
}

static void take(struct step step)
{
	const enum move move = step.kind % MOVES;

	if (move == MESSAGE)
		give_message(step.body.rest);
	if (move == GET) {
		test.open_gets++;
		dmodex_get(&test.agent,
			   (struct dmodex_terms){ "nspace", step.subject % RANKS, 1,
						  .timeout_ms = read_u8(&step.body) *
								(unsigned)LIMIT_TICK_MS },
			   on_got, NULL);
	}
	if (move == CRASH)
		control_on_task_ended(&test.agent,
				      (struct rank_exit){ test.agent.job.auth.node, RANK_ACTIVE,
							  .status = SIGSEGV });
	if (move == ABORT)
		ranks_on_abort(&test.agent, test.agent.job.auth.node, step.subject, "a reason");
	if (move == WAIT)
		world_pass_ms(step.subject * (unsigned)LIMIT_TICK_MS);
	world_turn(test.agent.events);
}

/* These stand for the services that need libpmix or real ranks, and read a message as those do. */

static void describe(struct gather *gather, struct status_question question)
{
	gather_finish_one(gather);
}

static void serve_status(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	gather_serve(&agent->rpc, &agent->job.layout, describe, from, body);
}

static void serve_new_step(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const struct other_step *other =
		test.other_count < COUNT_OF(test.others) ? other_steps_add(agent, body) : NULL;

	if (other)
		test.others[test.other_count++] = other->info.layout;
	test.effects += other != NULL;
}

static void serve_step_gone(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	other_steps_on_ended(agent, read_u32(body));
}

static void join(uint8_t shape)
{
	static const struct agent_service services[] = {
		CONTROL_SERVICES,
		{ TOPIC_STATUS, .serve = serve_status },
		{ TOPIC_NEW_STEP, .serve = serve_new_step },
		{ TOPIC_STEP_GONE, .serve = serve_step_gone },
		{ 0 },
	};
	static const struct rpc_transport transport = { dial, .send = take_frame,
							.local_ip = local_ip,
							.listen_for_wake = ignore_wakes };
	static const struct agent_host host = { &transport, services, tell_monitor,
						.signal_tasks = signal_tasks, .on_loss = on_loss };
	static const char *const site[SETTING_COUNT];
	struct agent *agent = &test.agent;
	struct writer welcome = { 0 };

	test.connection.transport = &transport;
	agent->host = &host;
	agent->job = (struct job){ "17.0", "nspace", .layout = layout_finished(NODES, RANKS),
				   .auth.node = shape % NODES, .simulated = true };
	agent->job.auth.head_key.bytes[0] = 9; /* Curve25519's base point */
	require(settings_load(&agent->settings, site, NULL));
	memcpy(agent->settings.backends, BACKEND_RELAY, sizeof(BACKEND_RELAY));
	agent->events = must(event_base_new());
	control_init(agent);
	uplink_start(agent);
	world_turn(agent->events);
	welcome_seal(&(struct welcome){ .goes_on = (shape & GOES_ON) != 0 },
		     &(struct hello){ .auth = agent->job.auth, .number = 1 }, &welcome);
	test.is_joining = true;
	require(give_frame(RPC_FRAME_WELCOME, &welcome) && mesh_if_open(agent));
	test.is_joining = false;
	ranks_on_init(agent, agent->job.auth.node, PROTOCOL_PMIX);
	world_turn(agent->events);
	test.effects = 0;
}

static void run(struct bytes input)
{
	struct reader reader = reader_of(input);

	memset(&test, 0, sizeof(test));
	heap_track(); /* an agent frees nothing at its end */
	join(read_u8(&reader));
	script_play(reader.rest, take);
	rpc_cancel_all(&test.agent.rpc, DIRECT_AGENT(RPC_ALL), RPC_UNREACHABLE);
	rpc_cancel_all(&test.agent.rpc, EVERY_AGENT, RPC_UNREACHABLE);
	require(!test.open_gets);
	dconn_close(mesh_if_open(&test.agent));
	layout_free(&test.agent.job.layout);
	while (test.other_count)
		layout_free(&test.others[--test.other_count]);
	event_base_free(test.agent.events);
	if (test.fence_tree)
		tdestroy(*test.fence_tree, free);
	heap_free_tracked();
}

/* To node 0, while it waits for rank 1. Frees the body. */
static void sow_message(struct rpc_message message, struct writer *body, bool has_effect)
{
	struct writer seed = { 0 }, bytes = { 0 };

	message.body = writer_bytes(body);
	rpc_message_write(&message, &bytes);
	writer_free(body);
	write_u8(&seed, GOES_ON + NODES - GOES_ON % NODES);
	script_add(&seed, GET, 1, NO_BYTES);
	script_add_written(&seed, MESSAGE, 0, &bytes);
	run(writer_bytes(&seed));
	require(test.effects || !has_effect);
	script_add(&seed, WAIT, UINT8_MAX, NO_BYTES);
	sow(&seed);
}

/* The head never answers, so the agent stands for election, and at last tells its monitor. */
static void sow_silent_head(void)
{
	struct writer seed = { 0 };

	write_u8(&seed, 0);
	script_add(&seed, CRASH, 0, NO_BYTES);
	script_add(&seed, ABORT, 3, NO_BYTES);
	for (int second = 0; second < 100; second++)
		script_add(&seed, WAIT, 1000 / LIMIT_TICK_MS, NO_BYTES);
	run(writer_bytes(&seed));
	require(test.endings == 1);
	sow(&seed);
}

static void make_seeds(void)
{
	static const char *const plain[] = { TOPIC_FAIL_WAIT, TOPIC_SIDEBAND,    TOPIC_NODE_GONE,
					     TOPIC_TO_LEADER, TOPIC_FROM_LEADER, TOPIC_WATCH,
					     TOPIC_STEP_GONE };
	const struct ending ending = ending_of("Advice.", "a cause");
	const struct fact loss = { FACT_LOSS, .subject = 1, .is_node = true, .ending = &ending };
	const struct rpc_sender peer = { DIRECT_AGENT(1), 1 }, other_step = { { 1, 0 }, 1 };
	struct layout layout = layout_finished(NODES, RANKS);
	struct writer body = { 0 };

	for (size_t i = 0; i < COUNT_OF(plain); i++) {
		write_u32(&body, 1);
		sow_message((struct rpc_message){ .topic = plain[i] }, &body, false);
	}
	sow_message((struct rpc_message){ .topic = TOPIC_PING }, &body, true);
	write_u32(&body, SIGTERM);
	sow_message((struct rpc_message){ .topic = TOPIC_KILL }, &body, true);
	ending_write(&ending, &body);
	sow_message((struct rpc_message){ .topic = TOPIC_ENDING }, &body, false);
	fact_write(&loss, &body);
	sow_message((struct rpc_message){ .topic = TOPIC_LOSS }, &body, true);
	write_u32(&body, UINT32_MAX); /* no ping, so a decision */
	fact_write(&loss, &body);
	sow_message(
		(struct rpc_message){ .from.address = peer.address, .topic = TOPIC_FROM_LEADER },
		&body, true);
	write_u64(&body, 0); /* rank 0, in any version */
	sow_message((struct rpc_message){ RPC_REQUEST, .from = other_step, .topic = TOPIC_DMODEX },
		    &body, true);
	sow_message((struct rpc_message){ RPC_CANCEL, .from = peer, .topic = TOPIC_DMODEX }, &body,
		    false);
	write_u32(&body, 1);
	write_u32(&body, 1);
	write_bytes(&body, BYTES(1, 2, 3));
	sow_message((struct rpc_message){ RPC_REPLY, .from = peer, .topic = "" }, &body, true);
	status_question_write((struct status_question){ WANT_STATES, 1000 }, &body);
	rank_set_write(&(struct rank_set){ &(struct rank_run){ 0, NODES }, 1 }, &body);
	sow_message((struct rpc_message){ RPC_REQUEST, .from.id = 1, .topic = TOPIC_STATUS }, &body,
		    true);
	write_u32(&body, RPC_OUTSIDE + 1);
	step_info_write("other", "17.1", &layout, &body);
	sow_message((struct rpc_message){ .topic = TOPIC_NEW_STEP }, &body, true);
	layout_free(&layout);
	sow_silent_head();
}

/* libdconn would do this within an input, and libevent's own locks would be freed with it. */
static void prepare(void)
{
	require(evthread_use_pthreads() == 0);
}

const struct part rpc_agent = { run, make_seeds, prepare };
