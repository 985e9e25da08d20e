#include "util/lobby.h"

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
/* How long a guest keeps its place in a tight lobby, which gets only those that have spoken. */
#define GRACE_MS 5
#define ERROR_PAUSE_MS 100

struct lobby {
	struct evconnlistener *listener;
	struct event *resume;
	TAILQ_HEAD(, guest) guests; /* oldest first */
	size_t count, capacity;
	bool is_tight; /* it has fewer places than true peers */
	lobby_arrive_fn *arrive;
	lobby_evict_fn *evict;
	void *owner;
};

static void remove_guest(struct lobby *lobby, struct guest *guest)
{
	TAILQ_REMOVE(&lobby->guests, guest, by_age);
	if (lobby->count-- == lobby->capacity && lobby->is_tight)
		evconnlistener_enable(lobby->listener);
	if (guest->deadline)
		event_free(guest->deadline);
	guest->lobby = NULL;
}

void lobby_leave(struct guest *guest)
{
	if (guest->lobby)
		remove_guest(guest->lobby, guest);
}

static void evict_guest(struct lobby *lobby, struct guest *guest)
{
	remove_guest(lobby, guest);
	lobby->evict(guest);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct guest *guest = argument;

	evict_guest(guest->lobby, guest);
}

static void pause_for(struct lobby *lobby, unsigned ms)
{
	evconnlistener_disable(lobby->listener);
	timer_start(lobby->resume, ms);
}

static void pause_if_full(struct lobby *lobby)
{
	uint64_t age_ms;

	if (!lobby->is_tight || lobby->count < lobby->capacity)
		return;
	age_ms = clock_ms() - TAILQ_FIRST(&lobby->guests)->since_ms;
	pause_for(lobby, age_ms < GRACE_MS ? GRACE_MS - (unsigned)age_ms : 0);
}

/* A true peer speaks at once, so the oldest guest is the one to make room. */
static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
		      int size, void *argument)
{
	static const struct timeval stay = { .tv_sec = LOBBY_SECONDS };
	struct lobby *lobby = argument;
	struct guest *guest;

	if (lobby->count == lobby->capacity)
		evict_guest(lobby, TAILQ_FIRST(&lobby->guests));
	guest = lobby->arrive(lobby->owner, fd);
	if (!guest)
		return;
	guest->lobby = lobby;
	guest->since_ms = clock_ms();
	TAILQ_INSERT_TAIL(&lobby->guests, guest, by_age);
	lobby->count++;
	guest->deadline = evtimer_new(evconnlistener_get_base(listener), on_deadline, guest);
	if (!guest->deadline || evtimer_add(guest->deadline, &stay) != 0)
		evict_guest(lobby, guest);
	pause_if_full(lobby);
}

/* Out of descriptors or memory. The port stays readable, so to go on at once would spin. */
static void on_accept_error(struct evconnlistener *listener, void *argument)
{
	pause_for(argument, ERROR_PAUSE_MS);
}

static void on_resume(evutil_socket_t fd, short what, void *argument)
{
	struct lobby *lobby = argument;

	evconnlistener_enable(lobby->listener);
}

struct lobby *lobby_open(struct event_base *events, int fd, size_t expected,
			 lobby_arrive_fn *arrive, lobby_evict_fn *evict, void *owner)
{
	struct lobby *lobby = malloc(sizeof(*lobby));

	if (!lobby)
		goto close_socket;
	*lobby = (struct lobby){ .capacity = MIN(expected, MOST_EXPECTED) + SPARE_PLACES,
				 .is_tight = expected > MOST_EXPECTED,
				 .arrive = arrive,
				 .evict = evict,
				 .owner = owner };
	TAILQ_INIT(&lobby->guests);
	if (lobby->is_tight)
		setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){ LOBBY_SECONDS }, sizeof(int));
	lobby->resume = evtimer_new(events, on_resume, lobby);
	if (!lobby->resume)
		goto free_lobby;
	lobby->listener = evconnlistener_new(events, on_accept, lobby,
					     LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
	if (!lobby->listener)
		goto free_timer;
	evconnlistener_set_error_cb(lobby->listener, on_accept_error);
	return lobby;

free_timer:
	event_free(lobby->resume);
free_lobby:
	free(lobby);
close_socket:
	close(fd);
	return NULL;
}

void lobby_close(struct lobby *lobby)
{
	if (!lobby)
		return;
	while (!TAILQ_EMPTY(&lobby->guests))
		evict_guest(lobby, TAILQ_FIRST(&lobby->guests));
	evconnlistener_free(lobby->listener);
	event_free(lobby->resume);
	free(lobby);
}
