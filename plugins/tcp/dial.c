#include "dial.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/text.h"

/* How long one address is tried alone. Far above a round trip in a cluster, even with ARP. */
#define HEAD_START_MS 250
/* How long each address but the last gets in all: time for three SYNs. libdconn times the last. */
#define ADDRESS_MS 4000

struct attempt {
	struct dial *dial;
	struct event *ended; /* on its socket; NULL unless it is under way */
	int error;
};

struct dial {
	struct event_base *events;
	struct tcp_address targets;
	dial_end_fn *on_end;
	void *context;
	struct event *head_start;
	unsigned started, under_way;
	struct attempt attempts[TCP_MAX_IPS];
};

static void on_attempt_ended(evutil_socket_t fd, short what, void *argument);

static struct endpoint target(const struct dial *dial, unsigned index)
{
	return (struct endpoint){ dial->targets.ips[index], ntohs(dial->targets.port) };
}

/* Returns its socket, which is then the caller's. */
static int stop(struct attempt *attempt)
{
	const int fd = event_get_fd(attempt->ended);

	event_free(attempt->ended);
	attempt->ended = NULL;
	attempt->dial->under_way--;
	return fd;
}

void dial_cancel(struct dial *dial)
{
	if (!dial)
		return;
	for (unsigned i = 0; i < dial->started; i++)
		if (dial->attempts[i].ended)
			close(stop(&dial->attempts[i]));
	event_discard(dial->head_start);
	free(dial);
}

/* Returns an errno, or 0. */
static int start(struct dial *dial, unsigned index)
{
	struct attempt *attempt = &dial->attempts[index];
	const struct endpoint endpoint = target(dial, index);
	const int fd = net_dial(&endpoint);

	if (fd < 0)
		return errno;
	attempt->dial = dial;
	attempt->ended = event_new(dial->events, fd, EV_WRITE, on_attempt_ended, attempt);
	if (!attempt->ended) {
		close(fd);
		return ENOMEM;
	}
	dial->under_way++;
	if (index + 1 < dial->targets.count) {
		timer_start(attempt->ended, ADDRESS_MS);
		timer_start(dial->head_start, HEAD_START_MS);
	} else {
		event_add(attempt->ended, NULL);
	}
	return 0;
}

/* Passes over the addresses that fail at once. */
static void start_next(struct dial *dial)
{
	while (dial->started < dial->targets.count) {
		const unsigned index = dial->started++;

		dial->attempts[index].error = start(dial, index);
		if (!dial->attempts[index].error)
			return;
	}
}

/* Reports the failure of the first address, which is the peer's best. */
static void explain(const struct dial *dial, struct dconn_error *error)
{
	const struct endpoint first = target(dial, 0);

	error_set(error, "%s: %s", endpoint_text(&first).text, strerror(dial->attempts[0].error));
}

static void end(struct dial *dial, int fd)
{
	dial_end_fn *on_end = dial->on_end;
	void *context = dial->context;
	struct dconn_error why = { "" };

	if (fd < 0)
		explain(dial, &why);
	dial_cancel(dial);
	on_end(context, fd, why.text);
}

static void on_attempt_ended(evutil_socket_t fd, short what, void *argument)
{
	struct attempt *attempt = argument;
	struct dial *dial = attempt->dial;

	attempt->error = what & EV_WRITE ? net_dial_result(fd) : ETIMEDOUT;
	if (!attempt->error) {
		end(dial, stop(attempt));
		return;
	}
	close(stop(attempt));
	start_next(dial);
	if (!dial->under_way)
		end(dial, -1);
}

static void on_head_start_over(evutil_socket_t fd, short what, void *dial)
{
	start_next(dial);
}

struct dial *dial_start(struct event_base *events, const struct tcp_address *targets,
			dial_end_fn *on_end, void *context, struct dconn_error *error)
{
	struct dial *dial = malloc(sizeof(*dial));

	if (dial)
		*dial = (struct dial){ events, *targets, on_end, context,
				       .head_start =
					       evtimer_new(events, on_head_start_over, dial) };
	if (dial && dial->head_start) {
		start_next(dial);
		if (dial->under_way)
			return dial;
		explain(dial, error);
	} else {
		error_set(error, "link: out of memory");
	}
	dial_cancel(dial);
	return NULL;
}
