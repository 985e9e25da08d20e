/* The TCP transport. A frame is its body's size (4), its type (1), and the body. */
#include "rpc/transport.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <linux/tcp.h>
#include <sodium.h>
#include <unistd.h>

#include "config/limits.h"
#include "net/listener.h"
#include "util/macros.h"
#include "util/must.h"

#define PREFIX_SIZE 5
/* Retries after which TCP is not mending a lost segment, but waiting for the network. */
#define STUCK_BACKOFF 2

struct tcp_connection {
	struct rpc_connection base;
	struct bufferevent *stream;
	/* A deferred callback of the stream would keep the stream alive if the loop ends first. */
	struct event *later;
	struct pending_connection pending;
	bool is_connecting, is_paused;
	int error;          /* the first errno */
	struct event *wake; /* on a UDP socket with the same address and port; may be NULL */
	struct wake_token token;
};

static struct tcp_connection *tcp_of(const struct rpc_connection *connection)
{
	return CONTAINER_OF(connection, struct tcp_connection, base);
}

static void tcp_close(struct rpc_connection *connection)
{
	struct event *wake = tcp_of(connection)->wake;

	if (wake) {
		const int fd = event_get_fd(wake);

		event_free(wake);
		close(fd);
	}
	listener_admit(&tcp_of(connection)->pending);
	event_free(tcp_of(connection)->later);
	bufferevent_free(tcp_of(connection)->stream);
	free(tcp_of(connection));
}

static void drop(struct tcp_connection *tcp, int error)
{
	tcp->base.on_closed(&tcp->base, error);
	tcp_close(&tcp->base);
}

static void on_readable(struct bufferevent *stream, void *argument)
{
	struct evbuffer *input = bufferevent_get_input(stream);
	struct tcp_connection *tcp = argument;
	uint8_t prefix[PREFIX_SIZE];

	while (!tcp->is_paused && evbuffer_copyout(input, prefix, PREFIX_SIZE) == PREFIX_SIZE) {
		const size_t size = load_u32(prefix);
		const uint8_t *frame;
		struct reader body;

		if (size > tcp->base.max_frame) {
			drop(tcp, EMSGSIZE);
			return;
		}
		if (evbuffer_get_length(input) < PREFIX_SIZE + size)
			return;
		frame = must(evbuffer_pullup(input, (ev_ssize_t)(PREFIX_SIZE + size)));
		body = reader_of((struct bytes){ frame + PREFIX_SIZE, size });
		if (!tcp->base.on_frame(&tcp->base, prefix[PREFIX_SIZE - 1], &body)) {
			drop(tcp, EPROTO);
			return;
		}
		evbuffer_drain(input, PREFIX_SIZE + size);
	}
}

/*
 * A peer that has gone may have left frames unread, so a failed write ends nothing: the read that
 * follows does. That read then finds no error, so the write's is kept for it.
 */
static void on_event(struct bufferevent *stream, short what, void *argument)
{
	struct tcp_connection *tcp = argument;

	if (!tcp->error && (what & BEV_EVENT_ERROR))
		tcp->error = errno;
	if (what & BEV_EVENT_CONNECTED) {
		tcp->is_connecting = false;
		bufferevent_enable(stream, EV_READ);
	} else if (tcp->is_connecting || (what & BEV_EVENT_READING)) {
		drop(tcp, tcp->error);
	}
}

/* Reports a dial that failed at once, or delivers the frames that came during a pause. */
static void on_later(evutil_socket_t fd, short what, void *argument)
{
	struct tcp_connection *tcp = argument;

	if (bufferevent_getfd(tcp->stream) < 0)
		drop(tcp, tcp->error);
	else
		on_readable(tcp->stream, tcp);
}

static struct tcp_connection *tcp_create(struct event_base *events, int fd)
{
	struct tcp_connection *tcp = NEW(struct tcp_connection, .base.transport = &tcp_transport);

	tcp->stream = must(bufferevent_socket_new(events, fd, BEV_OPT_CLOSE_ON_FREE));
	bufferevent_setcb(tcp->stream, on_readable, NULL, on_event, tcp);
	tcp->later = must(event_new(events, -1, 0, on_later, tcp));
	return tcp;
}

struct rpc_connection *tcp_adopt(struct event_base *events, int fd)
{
	struct tcp_connection *tcp = tcp_create(events, fd);

	bufferevent_enable(tcp->stream, EV_READ);
	return &tcp->base;
}

static void keep_alive(int fd, bool is_on)
{
	static const int seconds = 1;

	if (is_on) {
		setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(seconds));
		setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof(seconds));
	}
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ is_on }, sizeof(int));
}

/* TCP waits ever longer between retries, so after a cut a new connection is quicker. */
static struct rpc_connection *tcp_dial(struct event_base *events, const struct endpoint *to)
{
	const int fd = net_dial(to), error = errno;
	struct tcp_connection *tcp = tcp_create(events, fd);

	tcp->is_connecting = true;
	if (fd < 0) {
		tcp->error = error;
		event_active(tcp->later, 0, 0);
	} else {
		setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){ LIMIT_STALL_MS },
			   sizeof(int));
		keep_alive(fd, true);
		bufferevent_socket_connect(tcp->stream, NULL, 0);
	}
	return &tcp->base;
}

static bool tcp_is_flushed(const struct rpc_connection *connection)
{
	return !evbuffer_get_length(bufferevent_get_output(tcp_of(connection)->stream));
}

void transport_send(struct rpc_connection *connection, enum rpc_frame type, struct writer *body)
{
	if (connection)
		connection->transport->send(connection, type, must_write(body));
	writer_free(body);
}

void tcp_frame_write(struct writer *frame, enum rpc_frame type, struct bytes body)
{
	write_u32(frame, (uint32_t)body.size);
	write_u8(frame, (uint8_t)type);
	write_raw(frame, body.data, body.size);
}

/* Not left to the loop, because an agent may be killed as soon as its ranks have ended. */
static void tcp_send(struct rpc_connection *connection, enum rpc_frame type, struct bytes body)
{
	struct tcp_connection *tcp = tcp_of(connection);
	struct writer frame = { 0 };

	tcp_frame_write(&frame, type, body);
	must_write(&frame);
	if (!tcp->is_connecting && tcp_is_flushed(connection) &&
	    evbuffer_write(frame.buffer, bufferevent_getfd(tcp->stream)) < 0 && errno != EAGAIN &&
	    !tcp->error)
		tcp->error = errno;
	if (evbuffer_get_length(frame.buffer))
		must(bufferevent_write_buffer(tcp->stream, frame.buffer) == 0 ? tcp : NULL);
	writer_free(&frame);
}

static void tcp_pause(struct rpc_connection *connection, bool is_paused)
{
	struct tcp_connection *tcp = tcp_of(connection);

	listener_admit(&tcp->pending);
	tcp->is_paused = is_paused;
	(is_paused ? bufferevent_disable : bufferevent_enable)(tcp->stream, EV_READ);
	if (!is_paused)
		event_active(tcp->later, 0, 0);
}

static struct in6_addr tcp_local_ip(const struct rpc_connection *connection)
{
	struct endpoint local = { 0 };

	endpoint_of_socket(bufferevent_getfd(tcp_of(connection)->stream), &local);
	return local.ip;
}

/* A peer that is stopped has a window of 0, which TCP also probes ever less often. */
static enum delivery tcp_delivery(const struct rpc_connection *connection)
{
	struct tcp_info info = { 0 };

	getsockopt(bufferevent_getfd(tcp_of(connection)->stream), IPPROTO_TCP, TCP_INFO, &info,
		   &(socklen_t){ sizeof(info) });
	if (!info.tcpi_unacked && !info.tcpi_notsent_bytes && tcp_is_flushed(connection))
		return DELIVERY_DONE;
	return info.tcpi_backoff >= STUCK_BACKOFF && (info.tcpi_unacked || info.tcpi_snd_wnd)
		       ? DELIVERY_STUCK
		       : DELIVERY_UNDER_WAY;
}

static struct endpoint tcp_peer(const struct rpc_connection *connection)
{
	struct endpoint peer = { 0 };

	endpoint_of_peer(bufferevent_getfd(tcp_of(connection)->stream), &peer);
	return peer;
}

static void tcp_wake(const struct endpoint *peer, const struct wake_token *token)
{
	if (peer->port)
		net_send_datagram(peer, token, sizeof(*token));
}

static void on_datagram(evutil_socket_t fd, short what, void *argument)
{
	struct tcp_connection *tcp = argument;
	struct wake_token token;

	if (recv(fd, &token, sizeof(token), MSG_TRUNC) == sizeof(token) &&
	    sodium_memcmp(&token, &tcp->token, sizeof(token)) == 0)
		drop(tcp, ECONNRESET);
}

/* If the port is taken, the head's messages arrive when its TCP next tries. */
static void tcp_listen_for_wake(struct rpc_connection *connection, const struct wake_token *token)
{
	struct tcp_connection *tcp = tcp_of(connection);
	struct endpoint local;
	const int fd = endpoint_of_socket(bufferevent_getfd(tcp->stream), &local)
			       ? net_bind_datagrams(&local)
			       : -1;

	keep_alive(bufferevent_getfd(tcp->stream), false);
	if (fd < 0)
		return;
	tcp->token = *token;
	tcp->wake = must(event_new(bufferevent_get_base(tcp->stream), fd, EV_READ | EV_PERSIST,
				   on_datagram, tcp));
	event_add(tcp->wake, NULL);
}

static struct pending_connection *on_accept(void *argument, int fd)
{
	struct port_plan *plan = argument;
	struct rpc_connection *connection = tcp_adopt(plan->events, fd);

	plan->on_accept(plan->owner, connection);
	return &tcp_of(connection)->pending;
}

static void on_evicted(struct pending_connection *pending)
{
	drop(CONTAINER_OF(pending, struct tcp_connection, pending), ETIMEDOUT);
}

static void on_starved(void *argument, int error)
{
	const struct port_plan *plan = argument;

	if (plan->on_starved)
		plan->on_starved(plan->owner, error);
}

static struct listener *tcp_listen(struct port_plan *plan, uint16_t *port,
				   struct dconn_error *error)
{
	const int fd = net_listen(plan->ip, plan->range, port, error);
	struct listener *listener;

	if (fd < 0)
		return NULL;
	listener =
		must(listener_open(plan->events, fd, plan->expected, on_accept, on_evicted, plan));
	listener_on_starved(listener, on_starved);
	return listener;
}

const struct rpc_transport tcp_transport = { tcp_dial,     tcp_listen,     listener_close,
					     tcp_send,     tcp_is_flushed, tcp_pause,
					     tcp_local_ip, tcp_close,      tcp_delivery,
					     tcp_peer,     tcp_wake,       tcp_listen_for_wake };
