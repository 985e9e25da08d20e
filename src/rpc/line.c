#include "rpc/line.h"

#include <errno.h>
#include <sodium.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/macros.h"
#include "util/text.h"

/* A busy head may turn us away before it has read our first frame. */
#define MOST_REFUSALS 5
#define RETRY_MS 200
/* Some minutes of them, as Linux too gives a connection. */
#define DIALS_UNTIL_CUT 40
#define RETURN_RETRY_MS 1000

static void lose(struct line *line, const char *why)
{
	line->state = LINE_LOST;
	line->plan.on_lost(line, why);
}

static void say_only(struct line *line, enum sideband_type type)
{
	channel_send(&line->channel, type, (struct bytes){ (const uint8_t *)"", 0 });
}

static void call_in(struct line *line)
{
	line->state = LINE_CALLING;
	line->is_wanted = false;
	line->refusals = 0;
	timer_start(line->redial, 0); /* not at once: our caller may be the closing channel */
}

bool line_need(struct line *line)
{
	if (line->state == LINE_PARKED)
		call_in(line);
	else if (line->state == LINE_LEAVING)
		line->is_wanted = true;
	return line->state == LINE_UP;
}

/* The first ring is a trial, which the head makes as it seats us. */
static void on_bell(evutil_socket_t fd, short what, void *argument)
{
	struct line *line = argument;
	uint8_t token[sizeof(uint64_t)];

	if (recv(fd, token, sizeof(token), 0) != sizeof(token) ||
	    load_u64(token) != line->bell.token)
		return;
	if (!line->has_heard_bell)
		say_only(line, SIDEBAND_BELL_HEARD);
	line->has_heard_bell = true;
	line_need(line);
}

/* Without one, the line stays up. */
static void hang_bell(struct line *line)
{
	struct bell bell = { .most_links = line->plan.most_links };
	const int fd = net_bind_udp(&line->local.ip, line->plan.ports, &bell.port);

	if (fd < 0)
		return;
	randombytes_buf(&bell.token, sizeof(bell.token));
	line->bell_event = event_new(line->plan.events, fd, EV_READ | EV_PERSIST, on_bell, line);
	if (line->bell_event && event_add(line->bell_event, NULL) == 0)
		line->bell = bell;
	else
		close(fd);
}

static bool on_welcome(struct line *line, struct reader *body)
{
	const bool is_first = !line->has_joined;
	uint8_t secret[DCONN_SECRET_SIZE];

	if (!secret_unwrap(secret, &line->plan.auth->node_key, body))
		return false;
	line->state = LINE_UP;
	line->has_joined = true;
	line->channel.most_body = MAX_SIDEBAND_BODY;
	line->plan.on_up(line, is_first ? secret : NULL);
	sodium_memzero(secret, sizeof(secret));
	return true;
}

static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	struct line *line = CONTAINER_OF(channel, struct line, channel);

	if (!line->has_joined && type == SIDEBAND_REFUSED)
		return error_set(&line->refusal, "%s", read_text(body));
	if (line->state != LINE_UP)
		return line->state == LINE_CALLING && type == SIDEBAND_WELCOME &&
		       on_welcome(line, body);
	if (type != SIDEBAND_PARK)
		return line->plan.on_message(line, type, body);
	if (!line->has_heard_bell)
		return false;
	say_only(line, SIDEBAND_PARKED);
	line->state = LINE_LEAVING;
	return true;
}

static void on_closed(struct channel *channel, const char *why)
{
	struct line *line = CONTAINER_OF(channel, struct line, channel);

	if (line->state == LINE_LEAVING && line->is_wanted)
		call_in(line);
	else if (line->state == LINE_LEAVING)
		line->state = LINE_PARKED;
	else if (line->state == LINE_UP)
		lose(line, why);
	else if (++line->refusals < MOST_REFUSALS)
		timer_start(line->redial, line->refusals * RETRY_MS);
	else
		lose(line, "it would not let this node in");
}

/* A return outlasts any break in the network, and a head that is stopped with a full queue. */
static void on_dial_failed(struct line *line, int error)
{
	line->failed_dials++;
	if (line->has_joined && error != ECONNREFUSED)
		timer_start(line->redial, RETURN_RETRY_MS);
	else
		lose(line, strerror(error));
}

bool line_seems_cut(const struct line *line)
{
	return line->failed_dials >= DIALS_UNTIL_CUT;
}

static void send_word(struct line *line)
{
	struct writer body = { 0 }, word = { 0 };

	line->refusal.text[0] = '\0';
	if (line->plan.renew_auth)
		line->plan.renew_auth();
	if (line->plan.most_links && !line->bell_event)
		hang_bell(line);
	if (line->bell.port)
		bell_write(&line->bell, &body);
	word_seal(line->plan.auth, SIDEBAND_JOIN, writer_bytes(&body), &word);
	channel_send_written(&line->channel, SIDEBAND_WORD, &word);
	writer_free(&body);
}

static void send_slip(struct line *line)
{
	const struct auth *auth = line->plan.auth;
	const struct return_slip slip =
		return_slip_of(&auth->node_key, auth->node, ++line->returns);

	channel_send(&line->channel, SIDEBAND_RETURN,
		     (struct bytes){ (const uint8_t *)&slip, sizeof(slip) });
}

static void on_dialled(evutil_socket_t fd, short what, void *argument)
{
	struct line *line = argument;
	int error = what & EV_WRITE ? net_dial_result(fd) : ETIMEDOUT;

	if (!error && !endpoint_of_socket(fd, &line->local))
		error = errno;
	if (error) {
		close(fd);
		on_dial_failed(line, error);
		return;
	}
	line->failed_dials = 0;
	line->channel = (struct channel){ NULL, MAX_SEALED_WORD, on_message, on_closed };
	if (!channel_open(&line->channel, line->plan.events, fd))
		lose(line, "out of memory");
	else if (line->has_joined)
		send_slip(line);
	else
		send_word(line);
}

static void dial(struct line *line)
{
	const struct timeval patience = { .tv_sec = line->plan.connect_seconds };
	const int fd = net_dial(&line->plan.auth->head);

	if (fd < 0) {
		on_dial_failed(line, errno);
	} else if (event_base_once(line->plan.events, fd, EV_WRITE, on_dialled, line, &patience)) {
		close(fd);
		lose(line, "out of memory");
	}
}

static void on_redial(evutil_socket_t fd, short what, void *line)
{
	dial(line);
}

void line_open(struct line *line, const struct line_plan *plan)
{
	*line = (struct line){ *plan, .redial = evtimer_new(plan->events, on_redial, line) };
	if (line->redial)
		dial(line);
	else
		lose(line, "out of memory");
}

void line_send(struct line *line, enum sideband_type type, struct writer *body)
{
	if (line->state == LINE_UP)
		channel_send(&line->channel, type, writer_bytes(body));
	writer_free(body);
}
