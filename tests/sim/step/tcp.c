#include "step/tcp.h"

#include <errno.h>

#include "arena.h"
#include "config/limits.h"
#include "network/cut.h"
#include "random.h"
#include "record.h"
#include "step/counts.h"

/* A segment that was lost is sent again after this, and then after twice as long each time. */
#define FIRST_RETRY (200 * MILLISECOND)
#define LONGEST_RETRY (120 * SECOND)
#define KEEPALIVE SECOND

enum segment_kind {
	SEGMENT_SYN,
	SEGMENT_SYN_ACK,
	SEGMENT_FRAME,
	SEGMENT_FIN,
	SEGMENT_RST,
};

struct segment {
	STAILQ_ENTRY(segment) in_order;
	struct socket *from;
	enum segment_kind kind;
	bool is_retried; /* a cut has held it up, so it arrives only if its socket is still there */
	sim_time acknowledged;
	enum rpc_frame type;
	size_t size;
	uint8_t body[];
};

STAILQ_HEAD(segments, segment);

struct socket {
	struct rpc_connection base;
	struct socket *older, *peer;
	struct process *owner;
	bool has_dialled, can_be_woken;
	struct wake_token token;

	/* The process's part. */
	struct segments unsent; /* until it has seen the connect succeed */
	bool is_connecting, is_paused, is_closed;

	/* The kernel's part. */
	struct segments unread;
	const struct segment *last_frame;
	sim_time last_arrival, unanswered_since;
	bool is_aborted; /* it sends nothing more, and answers with a reset */
	bool is_cut;     /* also what it has sent is lost */
	bool has_ended;  /* after `unread`, a read gives `error` */
	int error;
};

struct listener {
	struct port_plan *plan; /* NULL once it is closed */
	struct process *owner;
};

static struct listener listener;
static struct socket *newest;

static struct socket *socket_of(const struct rpc_connection *connection)
{
	return CONTAINER_OF(connection, struct socket, base);
}

static struct socket *socket_create(struct process *owner)
{
	struct socket *socket = arena_allocate(1, sizeof(*socket));

	*socket = (struct socket){ .base.transport = &simulated_tcp,
				   .older = newest,
				   .owner = owner };
	STAILQ_INIT(&socket->unsent);
	STAILQ_INIT(&socket->unread);
	return newest = socket;
}

static struct segment *segment_create(struct socket *from, enum segment_kind kind, size_t size)
{
	struct segment *segment = arena_allocate(1, sizeof(*segment) + size);

	*segment =
		(struct segment){ .from = from, .kind = kind, .acknowledged = NEVER, .size = size };
	return segment;
}

static sim_time arrival_from(const struct socket *socket, size_t size)
{
	return trip_arrival((struct trip){ MEDIUM_SIDEBAND, socket->owner->node,
					   socket->peer->owner->node, size });
}

/* The kernel. */

static void land(void *argument);
static void read_all(void *argument);
static void close_connection(struct rpc_connection *connection);

static void end_reading(struct socket *socket, int error)
{
	if (!socket->has_ended)
		socket->error = error;
	socket->has_ended = true;
	socket->is_aborted |= error != 0;
	process_post(socket->owner, read_all, socket, 0);
}

static void check_stall(void *argument)
{
	const struct segment *segment = argument;

	if (segment->acknowledged > now() && !segment->from->is_aborted)
		end_reading(segment->from, ETIMEDOUT);
}

static sim_time first_retry_after(sim_time delay)
{
	sim_time total = 0;

	for (sim_time pause = FIRST_RETRY; total < delay;
	     pause = 2 * pause < LONGEST_RETRY ? 2 * pause : LONGEST_RETRY)
		total += pause;
	return total;
}

static void transmit(struct segment *segment)
{
	struct socket *socket = segment->from;
	sim_time arrival = arrival_from(socket, segment->size);

	if (socket->has_dialled && segment->kind != SEGMENT_RST)
		run_later(check_stall, segment, LIMIT_STALL_MS * MILLISECOND);
	if (arrival < FOR_GOOD && arrival > now() + FIRST_RETRY)
		arrival = now() + first_retry_after(arrival - now());
	if (arrival < socket->last_arrival)
		arrival = socket->last_arrival;
	socket->last_arrival = arrival;
	segment->is_retried = arrival > now() + FIRST_RETRY;
	if (segment->kind == SEGMENT_FRAME) {
		if (!socket->last_frame || socket->last_frame->acknowledged <= now())
			socket->unanswered_since = now();
		socket->last_frame = segment;
	}
	if (arrival < FOR_GOOD)
		run_later(land, segment, arrival - now());
}

static void send_reset(struct socket *socket)
{
	socket->is_aborted = true;
	transmit(segment_create(socket, SEGMENT_RST, 0));
}

static bool awaits_welcome(const struct socket *socket)
{
	return !socket->can_be_woken && !socket->is_closed && !socket->is_aborted;
}

static void on_probe_lost(void *socket)
{
	if (awaits_welcome(socket))
		end_reading(socket, ETIMEDOUT);
}

/* Until its welcome, a client that has nothing to send finds a cut by TCP's keepalive. */
static void probe(void *argument)
{
	struct socket *socket = argument;
	const sim_time latest = now() + LIMIT_STALL_MS * MILLISECOND - KEEPALIVE;

	if (!awaits_welcome(socket))
		return;
	if (arrival_from(socket, 0) > latest || arrival_from(socket->peer, 0) > latest)
		run_later(on_probe_lost, socket, latest - now());
	else
		run_later(probe, socket, KEEPALIVE);
}

static void on_connected(void *argument)
{
	struct socket *socket = argument;

	socket->is_connecting = false;
	for (struct segment *segment; (segment = STAILQ_FIRST(&socket->unsent));) {
		STAILQ_REMOVE_HEAD(&socket->unsent, in_order);
		if (!socket->is_closed && !socket->is_aborted)
			transmit(segment);
	}
}

static void on_accepted(void *argument)
{
	struct socket *socket = argument;

	if (listener.plan)
		listener.plan->on_accept(listener.plan->owner, &socket->base);
	else
		close_connection(&socket->base);
}

static void land(void *argument)
{
	struct segment *segment = argument;
	struct socket *from = segment->from, *to = from->peer;

	if (to->owner->node->life == LIFE_VANISHED ||
	    (segment->is_retried &&
	     (from->is_aborted || from->owner->node->life == LIFE_VANISHED)) ||
	    (from->is_cut && segment->kind != SEGMENT_RST))
		return;
	if (segment->kind == SEGMENT_RST) {
		end_reading(to, to->is_connecting ? ECONNREFUSED : ECONNRESET);
		return;
	}
	if (to->is_aborted || (to->is_closed && segment->kind != SEGMENT_FIN)) {
		send_reset(to);
		return;
	}
	segment->acknowledged = arrival_from(to, 0);
	if (segment->kind == SEGMENT_SYN) {
		transmit(segment_create(to, SEGMENT_SYN_ACK, 0));
		process_post(to->owner, on_accepted, to, 0);
	} else if (segment->kind == SEGMENT_SYN_ACK) {
		process_post(to->owner, on_connected, to, 0);
		run_later(probe, to, KEEPALIVE);
	} else if (segment->kind == SEGMENT_FIN) {
		end_reading(to, 0);
	} else {
		STAILQ_INSERT_TAIL(&to->unread, segment, in_order);
		process_post(to->owner, read_all, to, 0);
	}
}

/* The process. */

/* With data unread, the peer gets a reset in place of an orderly end. */
static void close_connection(struct rpc_connection *connection)
{
	struct socket *socket = socket_of(connection);

	CHECK(!socket->is_closed, "%s closes a connection twice", socket->owner->name);
	socket->is_closed = true;
	if (socket->is_aborted)
		return;
	if (STAILQ_EMPTY(&socket->unread))
		transmit(segment_create(socket, SEGMENT_FIN, 0));
	else
		send_reset(socket);
}

static void drop(struct socket *socket, int error)
{
	socket->base.on_closed(&socket->base, error);
	close_connection(&socket->base);
}

static void read_all(void *argument)
{
	struct socket *socket = argument;

	while (!socket->is_closed && !socket->is_paused && socket->base.on_frame) {
		const struct segment *segment = STAILQ_FIRST(&socket->unread);
		struct reader body;

		if (!segment) {
			if (socket->has_ended)
				drop(socket, socket->error);
			return;
		}
		STAILQ_REMOVE_HEAD(&socket->unread, in_order);
		body = reader_of((struct bytes){ segment->body, segment->size });
		if (segment->size > socket->base.max_frame)
			drop(socket, EMSGSIZE);
		else if (!socket->base.on_frame(&socket->base, segment->type, &body))
			drop(socket, EPROTO);
	}
}

static struct rpc_connection *dial(struct event_base *events, const struct endpoint *to)
{
	struct socket *socket = socket_create(process_running());

	socket->peer = socket_create(listener.owner);
	socket->peer->peer = socket;
	socket->peer->is_closed = !listener.plan;
	socket->has_dialled = socket->is_connecting = true;
	transmit(segment_create(socket, SEGMENT_SYN, 0));
	return &socket->base;
}

static struct listener *start_listening(struct port_plan *plan, uint16_t *port,
					struct dconn_error *error)
{
	listener = (struct listener){ plan, process_running() };
	*port = 1;
	return &listener;
}

static void stop_listening(struct listener *stopped)
{
	stopped->plan = NULL;
}

static void send_frame(struct rpc_connection *connection, enum rpc_frame type, struct bytes body)
{
	struct socket *socket = socket_of(connection);
	struct segment *segment = segment_create(socket, SEGMENT_FRAME, body.size);

	CHECK(!socket->is_closed, "%s sends on a connection that it has closed",
	      socket->owner->name);
	segment->type = type;
	memcpy(segment->body, body.data, body.size);
	if (socket->is_connecting || socket->is_aborted)
		STAILQ_INSERT_TAIL(&socket->unsent, segment, in_order);
	else
		transmit(segment);
}

static bool is_flushed(const struct rpc_connection *connection)
{
	return STAILQ_EMPTY(&socket_of(connection)->unsent);
}

static void pause_reading(struct rpc_connection *connection, bool is_paused)
{
	struct socket *socket = socket_of(connection);

	socket->is_paused = is_paused;
	if (!is_paused)
		process_post(socket->owner, read_all, socket, 0);
}

static struct in6_addr local_ip(const struct rpc_connection *connection)
{
	return in6addr_loopback;
}

static enum delivery delivery(const struct rpc_connection *connection)
{
	const struct socket *socket = socket_of(connection);

	if (!socket->last_frame || socket->last_frame->acknowledged <= now())
		return is_flushed(connection) ? DELIVERY_DONE : DELIVERY_UNDER_WAY;
	return now() >= socket->unanswered_since + 3 * FIRST_RETRY ? DELIVERY_STUCK
								   : DELIVERY_UNDER_WAY;
}

/* The token alone finds the socket. */
static struct endpoint peer_of(const struct rpc_connection *connection)
{
	return (struct endpoint){ in6addr_loopback, 1 };
}

static void on_woken(void *argument)
{
	struct socket *socket = argument;

	if (socket->is_closed)
		return;
	TRACE("%s is woken", socket->owner->name);
	count(COUNT_WAKES);
	drop(socket, ECONNRESET);
}

/* A datagram that a cut holds up is lost. */
static void wake(const struct endpoint *peer, const struct wake_token *token)
{
	for (struct socket *socket = newest; socket; socket = socket->older) {
		sim_time arrival;

		if (!socket->can_be_woken || memcmp(&socket->token, token, sizeof(*token)) != 0)
			continue;
		arrival = arrival_from(socket->peer, sizeof(*token));
		if (arrival <= now() + FIRST_RETRY)
			process_post(socket->owner, on_woken, socket, arrival - now());
	}
}

static void listen_for_wake(struct rpc_connection *connection, const struct wake_token *token)
{
	socket_of(connection)->can_be_woken = true;
	socket_of(connection)->token = *token;
}

const struct rpc_transport simulated_tcp = {
	dial,     start_listening,  stop_listening, send_frame, is_flushed, pause_reading,
	local_ip, close_connection, delivery,       peer_of,    wake,       listen_for_wake
};

void tcp_close_all(const struct process *process)
{
	for (struct socket *socket = newest; socket; socket = socket->older)
		if (socket->owner == process && !socket->is_closed)
			close_connection(&socket->base);
}

static void on_keepalive(void *argument)
{
	struct socket *socket = argument;

	if (!socket->can_be_woken && !socket->is_closed)
		end_reading(socket, ECONNRESET);
}

/* Sometimes one end hears nothing, and stays open. */
void tcp_reset_all(const struct process *process)
{
	for (struct socket *socket = newest; socket; socket = socket->older) {
		if (socket->owner != process || socket->is_closed)
			continue;
		socket->is_cut = socket->peer->is_cut = true;
		run_later(on_keepalive, socket, KEEPALIVE);
		if (random_one_in(2)) {
			end_reading(random_one_in(2) ? socket : socket->peer, ECONNRESET);
			continue;
		}
		end_reading(socket, ECONNRESET);
		end_reading(socket->peer, ECONNRESET);
	}
}
