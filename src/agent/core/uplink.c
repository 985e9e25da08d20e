#include "agent/core/uplink.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "agent/core/agent.h"
#include "agent/core/council.h"
#include "agent/core/losses.h"
#include "agent/core/mesh.h"
#include "agent/core/timings.h"
#include "agent/data/dmodex.h"
#include "agent/local/tasks.h"
#include "agent/services.h"
#include "job/local.h"
#include "rpc/line.h"
#include "util/clock.h"

/* Wire-up takes less, so a larger message is relayed data. */
#define RELAYED_SIZE 2048
#define PONG_EVERY_MS 200
#define LAST_WORD_MS 1000
/* With the flush that follows, within the 2 s that PMIx_Finalize waits. */
#define HURRY_MS 400

/* A message, or if `run` is set a function to call in its turn. */
struct outgoing {
	STAILQ_ENTRY(outgoing) in_order;
	enum sideband_type type;
	struct writer body;
	void (*run)(void *argument);
	void *argument;
};

static struct {
	struct line line;
	STAILQ_HEAD(, outgoing) waiting;
	struct ending loss;
	bool route_lost, will_hurry;
	uint64_t pong_ms; /* when the last was sent */
	bool stranded;
} uplink = { .waiting = STAILQ_HEAD_INITIALIZER(uplink.waiting) };

static bool is_lost(void)
{
	return uplink.line.state == LINE_LOST;
}

/* A function needs no connection, once all before it was written. */
static bool may_go(const struct outgoing *outgoing)
{
	return is_lost() || (outgoing->run && uplink.line.has_joined) || line_need(&uplink.line);
}

static void drain(void)
{
	struct outgoing *outgoing;

	while ((outgoing = STAILQ_FIRST(&uplink.waiting)) && may_go(outgoing)) {
		STAILQ_REMOVE_HEAD(&uplink.waiting, in_order);
		if (outgoing->run) {
			outgoing->run(outgoing->argument);
		} else {
			uplink.route_lost |= is_lost() && outgoing->type == SIDEBAND_ROUTE;
			line_send(&uplink.line, outgoing->type, &outgoing->body);
		}
		free(outgoing);
	}
}

/* A parked agent may not get through to a head that is stopped, and a rank must not wait for it. */
static void hurry(void *unused)
{
	struct outgoing *outgoing = STAILQ_FIRST(&uplink.waiting), *next;

	uplink.will_hurry = false;
	STAILQ_INIT(&uplink.waiting);
	for (; outgoing; outgoing = next) {
		next = STAILQ_NEXT(outgoing, in_order);
		if (outgoing->run) {
			outgoing->run(outgoing->argument);
			free(outgoing);
		} else {
			STAILQ_INSERT_TAIL(&uplink.waiting, outgoing, in_order);
		}
	}
}

static void enqueue(void *argument)
{
	struct outgoing *outgoing = argument;
	const bool may_hurry = outgoing->run && uplink.line.has_joined && !uplink.will_hurry;

	STAILQ_INSERT_TAIL(&uplink.waiting, outgoing, in_order);
	drain();
	if (may_hurry && !STAILQ_EMPTY(&uplink.waiting)) {
		uplink.will_hurry = true;
		agent_post(hurry, NULL, HURRY_MS);
	}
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

bool uplink_closes_with_agent(void)
{
	return uplink.line.state == LINE_UP && !uplink.line.bell.port;
}

static void send_ending(void *argument)
{
	struct ending *ending = argument;
	struct writer body = { 0 };

	if (uplink.line.state == LINE_UP) {
		ending_write(ending, &body);
		line_send(&uplink.line, SIDEBAND_END, &body);
	} else {
		agent_end_by_monitor(ending);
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
		agent_end_by_monitor(&uplink.loss);
	uplink.route_lost = false;
}

static struct ending blame_launcher(const char *why)
{
	if (uplink.line.refusal.text[0])
		return ending_of("Do the two hosts have the same time, and the same key for "
				 "Slurm's AuthType?",
				 "the launcher refuses the credential of %s (%s)",
				 job_host(&agent.job), uplink.line.refusal.text);
	return ending_of("Is a firewall blocking SrunPortRange on the launcher's host?",
			 "the launcher cannot be reached from %s (%s: %s)", job_host(&agent.job),
			 endpoint_text(&agent.job.auth.head).text, why);
}

/* By itself this ends nothing: connections that are up need no head. */
static void on_lost(struct line *line, const char *why)
{
	uplink.loss = blame_launcher(why);
	if (!line->has_joined)
		mesh_fail(&uplink.loss);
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
	if ((!is_lost() && !line_seems_cut(&uplink.line)) || uplink.stranded)
		return;
	if (!is_lost())
		uplink.loss = blame_launcher("no answer");
	uplink.stranded = true;
	agent_end_by_monitor(&uplink.loss);
	agent_post(kill_tasks, NULL, LAST_WORD_MS);
}

void uplink_on_long_silence(void)
{
	agent_post(end_if_stranded, NULL, 0);
}

static void pong(void)
{
	uplink.pong_ms = clock_ms();
	line_send(&uplink.line, SIDEBAND_PONG, &(struct writer){ 0 });
}

/* A ping may be queued far behind. */
static void on_route(dconn_node from, struct bytes bytes)
{
	if (bytes.size >= RELAYED_SIZE && clock_ms() - uplink.pong_ms >= PONG_EVERY_MS)
		pong();
	mesh_on_sideband(from, bytes);
}

static void on_up(struct line *line, const uint8_t *secret)
{
	timings_mark(MOMENT_JOINED);
	drain();
	if (secret) {
		mesh_open(secret, &line->local.ip);
		pong();
	}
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

static bool on_message(struct line *line, enum sideband_type type, struct reader *body)
{
	uint32_t subject;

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
	else if (type == SIDEBAND_KILL && subject)
		tasks_terminate();
	else if (type == SIDEBAND_KILL)
		tasks_kill();
	else if (type == SIDEBAND_CONVENE)
		council_on_convene(subject != 0);
	else if (type == SIDEBAND_PING)
		pong();
	return true;
}

/* Only a node that is late gets this far: its tasks were slow to start, or the head to answer. */
static void renew_auth(void)
{
	static uint8_t credential[MAX_CREDENTIAL];
	struct auth *auth = &agent.job.auth;
	const size_t size = auth_is_stale(auth) ? credential_fetch(credential) : 0;

	if (size)
		auth->credential = (struct bytes){ credential, size };
}

void uplink_start(void)
{
	const uint32_t links = agent.settings.head_links;
	const struct line_plan plan = { .events = agent.events,
					.auth = &agent.job.auth,
					.connect_seconds = agent.settings.connect_timeout,
					.most_links =
						agent.job.layout.node_count > links ? links : 0,
					.ports = agent.job.ports,
					.renew_auth = renew_auth,
					.on_up = on_up,
					.on_message = on_message,
					.on_lost = on_lost };

	timings_mark(MOMENT_DIALLED);
	line_open(&uplink.line, &plan);
}
