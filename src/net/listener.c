#include "net/listener.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/clock.h"

#define MOST_EXPECTED 256
#define SPARE_PLACES 64
/* How long a pending connection keeps its place in a tight listener, which gets only those that
 * have spoken. */
#define GRACE_MS 5
#define ERROR_PAUSE_MS 100
/* A count and not a time, so that a pause of the process does not add to it. */
#define MOST_ERRORS ((LISTENER_SECONDS + 1) * 1000 / ERROR_PAUSE_MS)

struct listener {
	struct evconnlistener *port;
	struct event *resume;
	TAILQ_HEAD(, pending_connection) connections; /* oldest first */
	size_t count, capacity;
	bool is_tight; /* it has fewer places than true peers */
	listener_arrive_fn *arrive;
	listener_evict_fn *evict;
	listener_starved_fn *starved;
	void *owner;
	unsigned errors; /* of accept(), in a row */
};

static void remove_pending(struct listener *listener, struct pending_connection *pending)
{
	TAILQ_REMOVE(&listener->connections, pending, by_age);
	if (listener->count-- == listener->capacity && listener->is_tight)
		evconnlistener_enable(listener->port);
	if (pending->deadline)
		event_free(pending->deadline);
	pending->listener = NULL;
}

void listener_admit(struct pending_connection *pending)
{
	if (pending->listener)
		remove_pending(pending->listener, pending);
}

static void evict_pending(struct listener *listener, struct pending_connection *pending)
{
	remove_pending(listener, pending);
	listener->evict(pending);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct pending_connection *pending = argument;

	evict_pending(pending->listener, pending);
}

static void pause_for(struct listener *listener, unsigned ms)
{
	evconnlistener_disable(listener->port);
	timer_start(listener->resume, ms);
}

static void pause_if_full(struct listener *listener)
{
	uint64_t age_ms;

	if (!listener->is_tight || listener->count < listener->capacity)
		return;
	age_ms = clock_ms() - TAILQ_FIRST(&listener->connections)->since_ms;
	pause_for(listener, age_ms < GRACE_MS ? GRACE_MS - (unsigned)age_ms : 0);
}

/* A true peer speaks at once, so the oldest pending connection is the one to make room. */
static void on_accept(struct evconnlistener *port, evutil_socket_t fd, struct sockaddr *address,
		      int size, void *argument)
{
	static const struct timeval stay = { .tv_sec = LISTENER_SECONDS };
	struct listener *listener = argument;
	struct pending_connection *pending;

	listener->errors = 0;
	if (listener->count == listener->capacity)
		evict_pending(listener, TAILQ_FIRST(&listener->connections));
	pending = listener->arrive(listener->owner, fd);
	if (!pending)
		return;
	pending->listener = listener;
	pending->since_ms = clock_ms();
	TAILQ_INSERT_TAIL(&listener->connections, pending, by_age);
	listener->count++;
	pending->deadline = evtimer_new(evconnlistener_get_base(port), on_deadline, pending);
	if (!pending->deadline || evtimer_add(pending->deadline, &stay) != 0)
		evict_pending(listener, pending);
	pause_if_full(listener);
}

/*
 * Out of descriptors or memory. The port stays readable, so to go on at once would spin. accept()
 * fails so even if nobody waits, and the port is then silent until somebody does.
 */
static void on_accept_error(struct evconnlistener *port, void *argument)
{
	struct listener *listener = argument;
	const int error = errno;

	pause_for(listener, ERROR_PAUSE_MS);
	if (++listener->errors == MOST_ERRORS && listener->starved)
		listener->starved(listener->owner, error);
}

static void on_resume(evutil_socket_t fd, short what, void *argument)
{
	struct listener *listener = argument;

	evconnlistener_enable(listener->port);
}

struct listener *listener_open(struct event_base *events, int fd, size_t expected,
			       listener_arrive_fn *arrive, listener_evict_fn *evict, void *owner)
{
	struct listener *listener = malloc(sizeof(*listener));

	if (!listener)
		goto close_socket;
	*listener = (struct listener){ .capacity = MIN(expected, MOST_EXPECTED) + SPARE_PLACES,
				       .is_tight = expected > MOST_EXPECTED,
				       .arrive = arrive,
				       .evict = evict,
				       .owner = owner };
	TAILQ_INIT(&listener->connections);
	if (listener->is_tight)
		setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){ LISTENER_SECONDS },
			   sizeof(int));
	listener->resume = evtimer_new(events, on_resume, listener);
	if (!listener->resume)
		goto free_listener;
	listener->port = evconnlistener_new(events, on_accept, listener,
					    LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
	if (!listener->port)
		goto free_timer;
	evconnlistener_set_error_cb(listener->port, on_accept_error);
	return listener;

free_timer:
	event_free(listener->resume);
free_listener:
	free(listener);
close_socket:
	close(fd);
	return NULL;
}

void listener_on_starved(struct listener *listener, listener_starved_fn *starved)
{
	listener->starved = starved;
}

void listener_close(struct listener *listener)
{
	if (!listener)
		return;
	while (!TAILQ_EMPTY(&listener->connections))
		evict_pending(listener, TAILQ_FIRST(&listener->connections));
	evconnlistener_free(listener->port);
	event_free(listener->resume);
	free(listener);
}
