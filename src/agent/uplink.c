#include "agent/uplink.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/council.h"
#include "agent/fetch.h"
#include "agent/losses.h"
#include "agent/mesh.h"
#include "agent/services.h"
#include "agent/tasks.h"
#include "step/channel.h"
#include "util/clock.h"

/* A busy head may turn us away before it has read our word. */
#define JOIN_TRIES 5
#define RETRY_MS 200
/* Wire-up takes less, so a larger message is relayed data. */
#define RELAYED_SIZE 2048
#define PONG_EVERY_MS 200
#define LAST_WORD_MS 1000

/* A message, or if `run` is set a function to call in its turn. */
struct outgoing {
	STAILQ_ENTRY(outgoing) in_order;
	enum sideband_type type;
	struct writer body;
	void (*run)(void *argument);
	void *argument;
};

static struct {
	enum {
		JOINING,
		JOINED,
		LOST
	} state;
	unsigned tries;
	struct channel channel;
	struct endpoint local; /* our end */
	STAILQ_HEAD(, outgoing) waiting;
	struct ending loss;
	bool route_lost;
	uint64_t pong_ms; /* when the last was sent */
	bool stranded;
} uplink = { .waiting = STAILQ_HEAD_INITIALIZER(uplink.waiting) };

static void dial(void *unused);

static void drain(void)
{
	struct outgoing *outgoing;

	while (uplink.state != JOINING && (outgoing = STAILQ_FIRST(&uplink.waiting))) {
		STAILQ_REMOVE_HEAD(&uplink.waiting, in_order);
		if (outgoing->run) {
			outgoing->run(outgoing->argument);
		} else {
			uplink.route_lost |=
				uplink.state == LOST && outgoing->type == SIDEBAND_ROUTE;
			channel_send_written(&uplink.channel, outgoing->type, &outgoing->body);
		}
		free(outgoing);
	}
}

static void enqueue(void *argument)
{
	struct outgoing *outgoing = argument;

	STAILQ_INSERT_TAIL(&uplink.waiting, outgoing, in_order);
	drain();
}

static void post(struct outgoing outgoing)
{
	struct outgoing *copy = must(malloc(sizeof(*copy)));

	*copy = outgoing;
	agent_post(enqueue, copy, 0);
}

void uplink_send(enum sideband_type type, struct writer *body)
{
	must_write(body);
	post((struct outgoing){ .type = type, .body = *body });
}

void uplink_after_sends(void (*run)(void *argument), void *argument)
{
	post((struct outgoing){ .run = run, .argument = argument });
}

bool uplink_is_up(void)
{
	return uplink.state == JOINED;
}

static void send_ending(void *argument)
{
	struct ending *ending = argument;
	struct writer body = { 0 };

	if (uplink.state == JOINED) {
		ending_write(ending, &body);
		channel_send_written(&uplink.channel, SIDEBAND_END, &body);
	} else {
		agent_end_by_warden(ending);
	}
	free(ending);
}

void uplink_end_step(const struct ending *ending)
{
	struct ending *copy = must(malloc(sizeof(*copy)));

	*copy = *ending;
	agent_post(send_ending, copy, 0);
}

void uplink_on_waiting(void)
{
	if (uplink.route_lost)
		agent_end_by_warden(&uplink.loss);
	uplink.route_lost = false;
}

/* By itself this ends nothing: connections that are up need no head. */
static void lose(const char *why)
{
	uplink.loss =
		ending_of("Is a firewall blocking SrunPortRange on the launcher's host?",
			  "the launcher cannot be reached from %s (%s: %s)", job_host(&agent.job),
			  endpoint_text(&agent.job.pass.head).text, why);
	if (uplink.state == JOINING)
		mesh_fail(&uplink.loss);
	uplink.state = LOST;
	drain();
	post_on_uplink_lost();
}

static void kill_tasks(void *unused)
{
	tasks_kill();
}

/* If the others have gone on without us, the head ends nothing, and cannot tell us so. */
static void end_if_stranded(void *unused)
{
	if (uplink.state != LOST || uplink.stranded)
		return;
	uplink.stranded = true;
	agent_end_by_warden(&uplink.loss);
	agent_post(kill_tasks, NULL, LAST_WORD_MS);
}

void uplink_on_long_silence(void)
{
	agent_post(end_if_stranded, NULL, 0);
}

static void pong(void)
{
	uplink.pong_ms = clock_ms();
	channel_send(&uplink.channel, SIDEBAND_PONG, (struct bytes){ (const uint8_t *)"", 0 });
}

/* A ping may be queued far behind. */
static void on_route(dconn_node from, struct bytes bytes)
{
	if (bytes.size >= RELAYED_SIZE && clock_ms() - uplink.pong_ms >= PONG_EVERY_MS)
		pong();
	mesh_on_sideband(from, bytes);
}

static bool on_welcome(struct reader *body)
{
	uint8_t secret[DCONN_SECRET_SIZE];

	if (!secret_unwrap(secret, &agent.job.pass.node_key, body))
		return false;
	uplink.state = JOINED;
	uplink.channel.most_body = MAX_SIDEBAND_BODY;
	drain();
	mesh_open(secret, &uplink.local.ip);
	sodium_memzero(secret, sizeof(secret));
	pong();
	return true;
}

static bool on_testimony(struct reader *body)
{
	struct loss loss = loss_read(body, &agent.job.layout);

	if (reader_done(body))
		council_on_testimony(loss);
	return reader_done(body);
}

static bool on_decision(struct reader *body)
{
	struct decision decision;

	decision_read(&decision, body, &agent.job.layout);
	if (!reader_done(body))
		return false;
	losses_apply(&decision);
	council_on_decision(&decision);
	return true;
}

static bool on_post(struct reader *body)
{
	const struct letter letter = letter_read(body);

	if (!body->failed)
		post_on_letter(&letter);
	return !body->failed;
}

static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	uint32_t subject;

	if (uplink.state == JOINING)
		return type == SIDEBAND_WELCOME && on_welcome(body);
	if (type == SIDEBAND_TESTIMONY)
		return on_testimony(body);
	if (type == SIDEBAND_DECISION)
		return on_decision(body);
	if (type == SIDEBAND_POST)
		return on_post(body);
	subject = read_u32(body);
	if (body->failed)
		return false;
	if (type == SIDEBAND_ROUTE)
		on_route(subject, body->rest);
	else if (type == SIDEBAND_NODE_GONE)
		mesh_on_node_gone(subject);
	else if (type == SIDEBAND_RANK_GONE)
		fetch_on_rank_gone(subject);
	else if (type == SIDEBAND_KILL)
		tasks_kill();
	else if (type == SIDEBAND_CONVENE)
		council_on_convene(subject != 0);
	else if (type == SIDEBAND_PING)
		pong();
	return true;
}

static void on_closed(struct channel *channel, const char *why)
{
	if (uplink.state == JOINING && ++uplink.tries < JOIN_TRIES)
		agent_post(dial, NULL, uplink.tries * RETRY_MS);
	else
		lose(uplink.state == JOINING ? "it would not let this node in" : why);
}

static void on_dialled(evutil_socket_t fd, short what, void *unused)
{
	int error = what & EV_WRITE ? net_dial_result(fd) : ETIMEDOUT;
	struct writer word = { 0 };

	if (error || !endpoint_of_socket(fd, &uplink.local)) {
		lose(strerror(error ? error : errno));
		close(fd);
		return;
	}
	uplink.channel = (struct channel){ NULL, MAX_SEALED_WORD, on_message, on_closed };
	if (!channel_open(&uplink.channel, agent.events, fd)) {
		lose("out of memory");
		return;
	}
	word_seal(&agent.job.pass, SIDEBAND_JOIN, (struct bytes){ 0 }, &word);
	channel_send_written(&uplink.channel, SIDEBAND_WORD, &word);
}

static void dial(void *unused)
{
	const struct timeval patience = { .tv_sec = agent.settings.connect_timeout };
	int fd = net_dial(&agent.job.pass.head);

	if (fd < 0 || event_base_once(agent.events, fd, EV_WRITE, on_dialled, NULL, &patience) != 0)
		lose(strerror(errno));
}

void uplink_start(void)
{
	dial(NULL);
}
