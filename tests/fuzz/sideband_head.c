/*
 * A real head, with its judge, and a connection from each node. An input is a byte that shapes the
 * step, and a script whose subjects are nodes.
 */
#include <event2/bufferevent.h>
#include <signal.h>
#include <sodium.h>
#include <sys/wait.h>

#include "common/layouts.h"
#include "common/world.h"
#include "head/state.h"
#include "job/spawn_request.h"
#include "job/step_info.h"
#include "parts.h"
#include "util/io.h"
#include "util/text.h"

#define MOST_NODES 8
#define MONITOR MOST_NODES /* the place of its connection, after those of the agents */
#define RANKS_PER_NODE 2
#define TICK_MS 100

enum shape {
	SHAPE_NODES = MOST_NODES - 1, /* a mask: their number, less one */
	SHAPE_REPORT = 1 << 3,
	SHAPE_KILL_FAILS = 1 << 4,
	SHAPE_GOES_ON = 1 << 5,
};

enum action {
	SAY,   /* a type and a body, from the node's agent, which joins if it is not connected */
	TELL,  /* the same from its monitor, on a connection of its own */
	SEAL,  /* a new connection, with a word of these bytes */
	WRITE, /* bytes, as they are */
	CLOSE,
	WAIT, /* so many ticks */
	ACTIONS,
};

static struct {
	uint8_t shape;
	struct layout layout;
	struct head *head;
	struct channel callers[MOST_NODES + 1];
	uint32_t views[MOST_NODES + 1]; /* that each of those has reached */
	unsigned vouched, welcomed, kills;
} test;

static bool vouches(struct bytes credential, const char *claim, struct dconn_error *why_not)
{
	const bool good = bytes_equal(credential, BYTES('o', 'k'));

	test.vouched += good;
	return good || error_set(why_not, "it is not ok");
}

static bool signal_step(int signal_number, bool succeeded)
{
	require(++test.kills <= 2 && signal_number == (test.kills == 1 ? SIGTERM : SIGKILL));
	return !(test.shape & SHAPE_KILL_FAILS);
}

static enum spawn_fault plan_step(const struct step_request *request, struct command *command,
				  struct dconn_error *error)
{
	require(request->order->rank_count > 0 && request->order->rank_count <= MAX_RANKS);
	error_set(error, "there is no room for %s on %s", request->name, request->parent_host);
	return SPAWN_NO_ROOM;
}

/* Each agent gets every decision, in order, however late it joins. */
static void on_decision(const struct channel *agent, struct reader *body)
{
	struct decision decision;

	decision_read(&decision, body, &test.layout);
	require(decision.view == ++test.views[agent - test.callers]);
}

/* Whatever it is told, the head says only what an agent or a monitor can take. */
static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	switch (type) {
	case SIDEBAND_WELCOME:
		require(++test.welcomed <= test.vouched);
		return true;
	case SIDEBAND_REFUSED:
		read_text(body);
		break;
	case SIDEBAND_HEARD:
		break;
	case SIDEBAND_DECISION:
		on_decision(channel, body);
		break;
	case SIDEBAND_TESTIMONY:
		loss_read(body, &test.layout);
		break;
	case SIDEBAND_ROUTE:
		require(read_u32(body) < test.layout.node_count && !body->failed);
		return true;
	case SIDEBAND_POST:
		letter_read(body);
		require(!body->failed);
		return true;
	case SIDEBAND_NODE_GONE:
		read_below(body, test.layout.node_count);
		break;
	case SIDEBAND_KILL:
		require(test.kills);
		read_u32(body);
		break;
	default:
		require(type == SIDEBAND_RANK_GONE || type == SIDEBAND_PING ||
			type == SIDEBAND_CONVENE);
		read_u32(body);
	}
	require(reader_done(body));
	return true;
}

static void on_closed(struct channel *channel, const char *why)
{
}

static void turn(void)
{
	world_turn(test.head->worker.events);
}

static void dial(struct channel *channel)
{
	int pair[2];

	channel_close(channel);
	test.views[channel - test.callers] = 0;
	world_connect(pair);
	*channel = (struct channel){ NULL, MAX_SIDEBAND_BODY, on_message, on_closed };
	require(caller_arrive(test.head, pair[0]));
	require(channel_open(channel, test.head->worker.events, pair[1]));
}

static struct auth pass_of(dconn_node node, struct key head_key)
{
	static const uint8_t credential[] = { 'o', 'k' };

	return (struct auth){ .head_key = head_key,
			      .node = node,
			      .node_key = { { (uint8_t)node } },
			      .credential = { credential, sizeof(credential) } };
}

static void send_word(struct channel *channel, dconn_node node, uint8_t type, struct bytes body)
{
	const struct auth auth = pass_of(node, test.head->public_key);
	struct writer word = { 0 };

	dial(channel);
	word_seal(&auth, type, body, &word);
	channel_send_written(channel, SIDEBAND_WORD, &word);
	turn();
}

static void do_say(dconn_node node, struct reader *body)
{
	const uint8_t type = read_u8(body);

	/* A word costs more than all else, and this one would be refused. */
	if (!test.callers[node].stream && !test.head->seats[node].left)
		send_word(&test.callers[node], node, SIDEBAND_JOIN, NO_BYTES);
	if (!body->failed)
		channel_send(&test.callers[node], type, body->rest);
}

static void do_tell(dconn_node node, struct reader *body)
{
	const uint8_t type = read_u8(body);
	struct channel *monitor = &test.callers[MONITOR];

	send_word(monitor, node, type, body->rest);
	channel_close(monitor);
}

static void do_seal(dconn_node node, struct reader *body)
{
	const size_t size = body->rest.size + crypto_box_SEALBYTES;
	uint8_t *box = malloc(size);

	require(box && crypto_box_seal(box, body->rest.data, body->rest.size,
				       test.head->public_key.bytes) == 0);
	dial(&test.callers[node]);
	channel_send(&test.callers[node], SIDEBAND_WORD, (struct bytes){ box, size });
	free(box);
}

static void do_write(dconn_node node, struct reader *body)
{
	if (!test.callers[node].stream)
		dial(&test.callers[node]);
	write_all(bufferevent_getfd(test.callers[node].stream), body->rest);
}

static void do_close(dconn_node node, struct reader *body)
{
	channel_close(&test.callers[node]);
}

static void do_wait(dconn_node node, struct reader *body)
{
	for (unsigned ticks = read_u8(body) % 128; ticks > 0; ticks--) {
		world_pass_ms(TICK_MS);
		turn();
	}
}

static void take(struct step step)
{
	static void (*const actions[ACTIONS])(dconn_node node, struct reader * body) = {
		[SAY] = do_say,     [TELL] = do_tell,   [SEAL] = do_seal,
		[WRITE] = do_write, [CLOSE] = do_close, [WAIT] = do_wait,
	};

	actions[step.kind % ACTIONS](step.subject % test.layout.node_count, &step.body);
	turn();
}

/* Returns the step's status. */
static int play(uint8_t shape, struct bytes script)
{
	static const struct head_host host = { vouches, signal_step, .plan_step = plan_step };
	const uint32_t nodes = 1 + (shape & SHAPE_NODES);
	const struct head_plan plan = { &host, "17.0", &test.layout, .report = shape & SHAPE_REPORT,
					.goes_on = shape & SHAPE_GOES_ON };
	struct contact contact;
	bool waits;
	int status;

	memset(&test, 0, sizeof(test));
	test.shape = shape;
	test.layout = layout_finished(nodes, nodes * RANKS_PER_NODE);
	test.head = head_start(&plan, &contact, NULL);
	require(test.head);
	script_play(script, take);
	for (dconn_node node = 0; node < nodes; node++)
		channel_close(&test.callers[node]);
	turn();
	/* An ending may still wait to send its signal. */
	waits = test.head->termination.stage == TERMINATION_HELD ||
		test.head->termination.stage == TERMINATION_EXITING;
	status = head_stop(test.head);
	require((status != 0) == (test.kills || waits));
	layout_free(&test.layout);
	return status;
}

static void run(struct bytes input)
{
	struct reader reader = reader_of(input);
	const uint8_t shape = read_u8(&reader);

	play(shape, reader.rest);
}

/* Seeds, for four nodes. Each is a story that begins with all ranks active. */

#define SEED_NODES 4

static struct writer story;

static struct writer body_of(enum sideband_type type)
{
	struct writer body = { 0 };

	write_u8(&body, (uint8_t)type);
	return body;
}

static void add_progress(uint8_t node, struct progress progress)
{
	struct writer body = body_of(SIDEBAND_PROGRESS);

	progress_write(&progress, &body);
	script_add_written(&story, SAY, node, &body);
}

static void begin(uint8_t joined)
{
	for (uint8_t node = 0; node < joined; node++)
		add_progress(node,
			     (struct progress){ RANKS_PER_NODE, RANKS_PER_NODE, 0, PROTOCOL_PMIX });
}

/* The story is played first, to see that it gets as far as it is meant to. */
static void end(uint8_t shape, int status)
{
	struct writer seed = { 0 };
	struct bytes script;

	shape |= SEED_NODES - 1;
	script_add(&story, WAIT, 0, BYTES(110));
	script = writer_bytes(&story);
	world_enter();
	require(play(shape, script) == status);
	world_leave();
	write_u8(&seed, shape);
	write_raw(&seed, script.data, script.size);
	sow(&seed);
	writer_free(&story);
}

/* A number, and a text unless that is NULL. */
static void add_plain(uint8_t node, enum sideband_type type, uint32_t number, const char *text)
{
	struct writer body = body_of(type);

	write_u32(&body, number);
	if (text)
		write_text(&body, text);
	script_add_written(&story, SAY, node, &body);
}

static void add_wait(uint8_t node, bool is_fetch, struct rank_run ranks)
{
	struct writer body = body_of(SIDEBAND_WAIT);

	wait_name_write(&(struct wait_name){ .id = 1, .is_fetch = is_fetch }, &body);
	rank_set_write(&(struct rank_set){ &ranks, 1 }, &body);
	script_add_written(&story, SAY, node, &body);
}

static void add_fence(uint8_t node)
{
	add_wait(node, false, (struct rank_run){ 0, SEED_NODES * RANKS_PER_NODE });
}

static void add_exit(struct rank_exit exit)
{
	struct writer body = body_of(SIDEBAND_EXITS);

	rank_exit_write(&exit, &body);
	script_add_written(&story, TELL, exit.rank % SEED_NODES, &body);
}

static void sow_healthy_step(void)
{
	struct writer timings = body_of(SIDEBAND_TIMINGS), done = body_of(SIDEBAND_FENCES_DONE);
	struct writer warning = body_of(SIDEBAND_WARNING);

	timings_write(&(struct timings){ "auto", "tcp", 1, { 1, 2, 3, 4 } }, &timings);
	write_raw(&done, &(struct fence_group){ { 0 } }, sizeof(struct fence_group));
	write_u64(&done, 1);
	write_text(&warning, "a warning");
	begin(SEED_NODES - 1);
	add_plain(0, SIDEBAND_ROUTE, 1, "for one that has joined");
	add_plain(0, SIDEBAND_ROUTE, 3, "for one that is late");
	add_fence(0);
	script_add(&story, WAIT, 0, BYTES(110));
	script_add_written(&story, SAY, 3, &warning);
	script_add_written(&story, SAY, 1, &done);
	add_plain(0, SIDEBAND_WAIT_OVER, 1, NULL);
	add_wait(0, true, (struct rank_run){ 1, 2 });
	add_progress(1, (struct progress){ RANKS_PER_NODE, 0, RANKS_PER_NODE, PROTOCOL_PMI });
	script_add_written(&story, SAY, 1, &timings);
	script_add(&story, CLOSE, 1, NO_BYTES);
	add_plain(0, SIDEBAND_ROUTE, 1, "for one that has left");
	end(SHAPE_REPORT, 0);
}

static void sow_failures(void)
{
	const struct ending ending = ending_of("Advice.", "a cause");

	begin(SEED_NODES);
	add_fence(0);
	add_exit((struct rank_exit){ 1, RANK_ACTIVE, W_EXITCODE(3, 0), false, 0 });
	end(SHAPE_KILL_FAILS, 3);

	begin(SEED_NODES);
	add_fence(0);
	add_plain(0, SIDEBAND_UNREACHABLE, 1, "refused");
	end(0, 1);

	for (enum action teller = SAY; teller <= TELL; teller++) {
		struct writer body = body_of(SIDEBAND_END);

		ending_write(&ending, &body);
		script_add_written(&story, (uint8_t)teller, 0, &body);
		end(0, 1);
	}
}

static void add_silence(uint8_t witness, dconn_node silent)
{
	struct writer body = body_of(SIDEBAND_SILENCE);

	write_u32(&body, silent);
	write_u32(&body, 1000);
	write_u32(&body, 1000);
	script_add_written(&story, SAY, witness, &body);
	script_add(&story, WAIT, 0, BYTES(6));
}

/* Node 2 answers the ping, and node 3 is lost. The council decides that, or else the head does. */
static void sow_lost_node(uint8_t shape, bool by_council)
{
	const struct decision decision = { 1, 1, { { true, !(shape & SHAPE_GOES_ON), 3 } } };
	struct writer body = body_of(SIDEBAND_DECISION);

	begin(SEED_NODES);
	add_fence(0);
	for (uint8_t node = 0; node < SEED_NODES; node++) /* each is ready */
		script_add(&story, SAY, node, BYTES(SIDEBAND_PONG));
	add_silence(0, 2);
	script_add(&story, SAY, 2, BYTES(SIDEBAND_PONG));
	add_silence(0, 3);
	add_silence(1, 3);
	decision_write(&decision, &body);
	if (by_council)
		script_add(&story, SAY, 0, writer_bytes(&body));
	writer_free(&body);
	end(shape, !(shape & SHAPE_GOES_ON));
	require(test.views[0] == ((shape & SHAPE_GOES_ON) != 0));
}

/* The last node joins after the decision. */
static void sow_lost_rank(void)
{
	begin(SEED_NODES - 1);
	add_exit((struct rank_exit){ 1, RANK_ACTIVE, W_EXITCODE(0, SIGSEGV), false, 0 });
	script_add(&story, WAIT, 0, BYTES(30));
	add_fence(SEED_NODES - 1);
	end(SHAPE_GOES_ON, 0);
	require(test.views[SEED_NODES - 1] == 1);
}

/* The bytes inside a word are had by opening one. */
static void sow_raw_bytes(void)
{
	struct writer sealed = { 0 }, frame = { 0 };
	uint8_t plain[MAX_SEALED_WORD];
	struct key public_key, secret_key;
	struct auth auth;
	struct word word;

	crypto_box_keypair(public_key.bytes, secret_key.bytes);
	auth = pass_of(0, public_key);
	word_seal(&auth, SIDEBAND_JOIN, NO_BYTES, &sealed);
	require(word_open(&public_key, &secret_key, writer_bytes(&sealed), plain, &word));
	script_add(&story, SEAL, 0,
		   (struct bytes){ plain, writer_bytes(&sealed).size - crypto_box_SEALBYTES });
	frame_write(&frame, SIDEBAND_WAIT_OVER, BYTES(0, 0, 0, 1));
	script_add_written(&story, WRITE, 0, &frame);
	frame_write(&frame, SIDEBAND_WORD, writer_bytes(&sealed));
	script_add_written(&story, WRITE, 1, &frame);
	writer_free(&sealed);
	end(0, 0);
	require(test.welcomed == 1);
}

static void add_request(uint8_t node, enum post_kind kind, struct writer *request)
{
	struct writer body = body_of(SIDEBAND_POST);

	letter_write(&(struct letter){ .to = ROOT_HEAD,
				       .from.id = 1,
				       .kind = kind,
				       .body = writer_bytes(request) },
		     &body);
	script_add_written(&story, SAY, node, &body);
	writer_free(request);
}

/* Every lookup waits, and the last one runs into its limit. */
static void sow_names(void)
{
	static const enum name_verb verbs[] = { NAME_LOOKUP, NAME_PUBLISH,  NAME_UNPUBLISH,
						NAME_LOOKUP, NAME_FAREWELL, NAME_LOOKUP };
	struct writer items = { 0 }, request = { 0 };

	begin(SEED_NODES);
	name_item_write((struct name_item){ "key", BYTES(1, 2) }, &items);
	for (size_t i = 0; i < COUNT_OF(verbs); i++) {
		name_call_write(&(struct name_call){ verbs[i],
						     { 0, "nspace", 0, "host" },
						     NAME_RANGE_FAMILY,
						     NAME_WITH_PROCESS,
						     1,
						     1000,
						     writer_bytes(&items) },
				&request);
		add_request(0, POST_NAMES, &request);
	}
	writer_free(&items);
	end(0, 0);
}

static void sow_services(void)
{
	struct writer request = { 0 };

	begin(SEED_NODES);
	write_text(&request, "rank 0");
	write_u8(&request, 1);
	write_text(&request, "two\nlines");
	add_request(0, POST_LOG, &request);
	write_u32(&request, SIGUSR1);
	write_u32(&request, 1);
	add_request(1, POST_SIGNAL, &request);
	write_text(&request, "");
	add_request(2, POST_CENSUS, &request);
	add_request(2, POST_STEPS, &request);
	script_add(&story, CLOSE, 3, NO_BYTES);
	end(0, 0);
}

static void add_arrival(uint8_t node, unsigned timeout_ms, struct rank_run ranks)
{
	struct writer request = { 0 };

	write_u32(&request, timeout_ms);
	write_u64(&request, node);
	write_u8(&request, true);
	write_text(&request, PURPOSE_CONNECT);
	write_u32(&request, POST_ROOT);
	rank_set_write(&(struct rank_set){ &ranks, 1 }, &request);
	add_request(node, POST_MEET, &request);
}

/* The spawn is refused, but founds the family. One meeting ends, one is late, one is left open. */
static void sow_family(void)
{
	const char *argv[] = { "a", "b", NULL }, *env[] = { "A=1", NULL };
	struct spawn_app app = { 2, "a", "/", argv, env, "n1:2,n2" };
	struct layout layout = layout_finished(SEED_NODES, SEED_NODES * RANKS_PER_NODE);
	struct writer request = { 0 }, info = { 0 };

	begin(SEED_NODES);
	step_info_write("slurm.17.0", "17.0", &layout, &info);
	write_u32(&request, 0);
	write_bytes(&request, writer_bytes(&info));
	spawn_request_write(&(struct spawn_request){ "slurm.17.0", 0, 1, .apps = &app }, &request);
	add_request(0, POST_SPAWN, &request);
	add_arrival(0, 0, (struct rank_run){ 0, 2 });
	add_arrival(1, 0, (struct rank_run){ 0, 2 });
	add_arrival(2, TICK_MS, (struct rank_run){ 2, 4 });
	add_arrival(3, 0, (struct rank_run){ 0, 4 });
	end(0, 0);
	writer_free(&info);
	layout_free(&layout);
}

static void make_seeds(void)
{
	sow_names();
	sow_services();
	sow_family();
	sow_healthy_step();
	sow_failures();
	sow_lost_node(0, true);
	sow_lost_node(SHAPE_GOES_ON, true);
	sow_lost_node(SHAPE_GOES_ON, false);
	sow_lost_rank();
	sow_raw_bytes();
}

const struct part sideband_head = { .run = run, .make_seeds = make_seeds };
