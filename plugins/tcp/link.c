/*
 * One TCP connection: reading frames and writing them.
 *
 * A sender writes to the socket itself, and leaves only what the socket would not take to the
 * progress thread.
 */
#include <errno.h>
#include <event2/buffer.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include "dial.h"
#include "tcp.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/wire.h"

#define PREFIX_SIZE (sizeof(uint32_t) + DCONN_HEADER_SIZE)

struct link {
	struct dconn_link base;
	struct dconn_transport *transport;

	/* Changed on the progress thread only. Until `connected`, a sender touches neither. */
	int fd;
	struct event *readable, *writable;

	pthread_mutex_t lock; /* guards the next three fields */
	struct evbuffer *unsent;
	bool connected;
	int send_error;

	/* Only the progress thread uses these. */
	struct pending_connection pending;
	struct dial *dial; /* NULL unless one is under way */
	int final_error;   /* of writing */
	uint8_t prefix[PREFIX_SIZE];
	size_t prefix_filled, payload_filled;
	struct dconn_blob *payload; /* being read */
	bool reading, hung_up;      /* a hang-up inside an upcall waits until it returns */
};

static void on_readable(evutil_socket_t fd, short what, void *argument);
static void on_writable(evutil_socket_t fd, short what, void *argument);

static void destroy(struct link *link)
{
	listener_admit(&link->pending);
	dial_cancel(link->dial);
	event_discard(link->readable);
	event_discard(link->writable);
	if (link->fd >= 0)
		close(link->fd);
	if (link->unsent)
		evbuffer_free(link->unsent);
	dconn_blob_release(link->payload);
	pthread_mutex_destroy(&link->lock);
	free(link);
}

static struct link *create(struct dconn_transport *transport)
{
	struct link *link = calloc(1, sizeof(*link));

	if (!link)
		return NULL;
	link->base.node = DCONN_NO_NODE;
	link->transport = transport;
	link->fd = -1;
	pthread_mutex_init(&link->lock, NULL);
	link->unsent = evbuffer_new();
	if (link->unsent)
		return link;
	destroy(link);
	return NULL;
}

/* Takes the socket, also on failure. */
static bool watch_socket(struct link *link, int fd)
{
	struct event_base *events = link->transport->host->events;

	link->fd = fd;
	link->readable = event_new(events, fd, EV_READ | EV_PERSIST, on_readable, link);
	link->writable = event_new(events, fd, EV_WRITE, on_writable, link);
	return link->readable && link->writable;
}

void tcp_hang_up(struct dconn_link *base)
{
	struct link *link = CONTAINER_OF(base, struct link, base);

	if (link->reading)
		link->hung_up = true;
	else
		destroy(link);
}

/* Frees the link. */
static void drop(struct link *link, const char *reason)
{
	struct dconn_host *host = link->transport->host;
	struct dconn_error why;

	if (link->base.node == DCONN_NO_NODE) {
		destroy(link);
		return;
	}
	error_set(&why, "%s%s", link->connected ? "link: " : "", reason);
	host->dropped(host, &link->base, link->connected, why.text);
}

/* Reading. Each function returns NULL, or the reason to drop the link. */

static const char *finish_frame(struct link *link)
{
	struct dconn_host *host = link->transport->host;
	bool fits =
		host->received(host, &link->base, link->prefix + sizeof(uint32_t), link->payload);

	dconn_blob_release(link->payload);
	link->payload = NULL;
	link->prefix_filled = link->payload_filled = 0;
	if (link->base.node != DCONN_NO_NODE)
		listener_admit(&link->pending);
	return fits ? NULL : "the peer sent a frame out of place";
}

static const char *fill_prefix(struct link *link, size_t size)
{
	struct dconn_host *host = link->transport->host;
	uint32_t payload_size;

	link->prefix_filled += size;
	if (link->prefix_filled < PREFIX_SIZE)
		return NULL;
	payload_size = load_u32(link->prefix);
	if (!payload_size)
		return finish_frame(link);
	/* A greeting has no payload here, so an unauthenticated peer gets no memory. */
	if (link->base.node == DCONN_NO_NODE || payload_size > DCONN_MAX_PAYLOAD ||
	    !host->admits(host, link->prefix + sizeof(uint32_t)))
		return "the peer sent a frame out of place";
	link->payload = dconn_blob_create(payload_size);
	return link->payload ? NULL : "no memory for a message";
}

static const char *fill_payload(struct link *link, size_t size)
{
	link->payload_filled += size;
	return link->payload_filled == link->payload->size ? finish_frame(link) : NULL;
}

/* Where the next bytes of the stream belong. */
static struct iovec next_space(struct link *link)
{
	if (link->payload)
		return (struct iovec){ link->payload->bytes + link->payload_filled,
				       link->payload->size - link->payload_filled };
	return (struct iovec){ link->prefix + link->prefix_filled,
			       PREFIX_SIZE - link->prefix_filled };
}

static const char *fill(struct link *link, size_t size)
{
	return link->payload ? fill_payload(link, size) : fill_prefix(link, size);
}

/*
 * Returns what read() does. *direct bytes went straight into the payload, and the rest to the
 * staging buffer. After a large payload only a prefix is staged, since another is likely to follow.
 */
static ssize_t receive(struct link *link, size_t *direct)
{
	uint8_t *staging = link->transport->staging;

	*direct = 0;
	if (!link->payload)
		return recv(link->fd, staging, TCP_STAGING_SIZE, 0);
	const bool is_large = link->payload->size > TCP_STAGING_SIZE;
	const struct iovec spaces[] = { next_space(link),
					{ staging, is_large ? PREFIX_SIZE : TCP_STAGING_SIZE } };
	const ssize_t result = readv(link->fd, spaces, COUNT_OF(spaces));

	if (result > 0)
		*direct = (size_t)result < spaces[0].iov_len ? (size_t)result : spaces[0].iov_len;
	return result;
}

static const char *read_frames(struct link *link)
{
	const uint8_t *staged = link->transport->staging;
	size_t left, taken;
	const ssize_t result = receive(link, &taken);
	const char *reason;

	if (result < 0)
		return errno == EAGAIN || errno == EINTR ? NULL : strerror(errno);
	if (result == 0)
		return link->final_error ? strerror(link->final_error) : "closed by the peer";
	left = (size_t)result;
	reason = taken ? fill(link, taken) : NULL;
	for (left -= taken; left && !reason && !link->hung_up; left -= taken, staged += taken) {
		struct iovec space = next_space(link);

		taken = left < space.iov_len ? left : space.iov_len;
		memcpy(space.iov_base, staged, taken);
		reason = fill(link, taken);
	}
	return reason;
}

static void on_readable(evutil_socket_t fd, short what, void *argument)
{
	struct link *link = argument;
	const char *reason;

	link->reading = true;
	reason = read_frames(link);
	link->reading = false;
	if (link->hung_up)
		destroy(link);
	else if (reason)
		drop(link, reason);
}

/* Writing. */

static void release_payload(const void *data, size_t size, void *payload)
{
	dconn_blob_release(payload);
}

/* Queues the frame from byte `sent` on. */
static bool queue_rest(struct link *link, const uint8_t prefix[PREFIX_SIZE],
		       struct dconn_blob *payload, size_t sent)
{
	if (sent < PREFIX_SIZE &&
	    evbuffer_add(link->unsent, prefix + sent, PREFIX_SIZE - sent) != 0)
		return false;
	sent = sent < PREFIX_SIZE ? 0 : sent - PREFIX_SIZE;
	if (!payload || sent == payload->size)
		return true;
	if (evbuffer_add_reference(link->unsent, payload->bytes + sent, payload->size - sent,
				   release_payload, payload) != 0)
		return false;
	dconn_blob_hold(payload);
	return true;
}

/* An error here shows again when the progress thread writes the rest. */
static size_t send_now(int fd, struct iovec parts[2])
{
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	ssize_t sent = sendmsg(fd, &message, MSG_NOSIGNAL);

	return sent < 0 ? 0 : (size_t)sent;
}

void tcp_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	      struct dconn_blob *payload)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	uint8_t prefix[PREFIX_SIZE];
	struct iovec parts[2] = { { prefix, sizeof(prefix) } };
	size_t sent = 0;
	bool idle;

	if (payload)
		parts[1] = (struct iovec){ payload->bytes, payload->size };
	store_u32(prefix, (uint32_t)parts[1].iov_len);
	memcpy(prefix + sizeof(uint32_t), header, DCONN_HEADER_SIZE);

	pthread_mutex_lock(&link->lock);
	idle = link->connected && !link->send_error && !evbuffer_get_length(link->unsent);
	if (idle)
		sent = send_now(link->fd, parts);
	if (!link->send_error && !queue_rest(link, prefix, payload, sent))
		link->send_error = ENOMEM;
	if (idle && sent < sizeof(prefix) + parts[1].iov_len)
		event_add(link->writable, NULL);
	pthread_mutex_unlock(&link->lock);
}

/* The progress thread blocks SIGPIPE. Returns an errno, or 0. */
static int write_unsent(struct link *link)
{
	int error;

	pthread_mutex_lock(&link->lock);
	link->connected = true;
	if (!link->send_error && evbuffer_get_length(link->unsent) &&
	    evbuffer_write(link->unsent, link->fd) < 0 && errno != EAGAIN && errno != EINTR)
		link->send_error = errno;
	error = link->send_error;
	if (!error && evbuffer_get_length(link->unsent))
		event_add(link->writable, NULL);
	pthread_mutex_unlock(&link->lock);
	return error;
}

static void on_writable(evutil_socket_t fd, short what, void *argument)
{
	struct link *link = argument;

	/* After an error the reader drops the link, once it has read all that the peer sent. */
	link->final_error = write_unsent(link);
	if (link->final_error)
		shutdown(link->fd, SHUT_RDWR);
}

/* Dialling and accepting. */

static void on_dial_ended(void *context, int fd, const char *why)
{
	struct link *link = context;

	link->dial = NULL;
	if (fd < 0)
		drop(link, why);
	else if (!watch_socket(link, fd) || event_add(link->readable, NULL) != 0)
		drop(link, "link: out of memory");
	else
		on_writable(fd, EV_WRITE, link);
}

struct dconn_link *tcp_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			    struct dconn_error *error)
{
	struct link *link = create(transport);
	struct tcp_address targets;

	if (!link) {
		error_set(error, "link: out of memory");
		return NULL;
	}
	if (tcp_address_read(&targets, address, size, &transport->address))
		link->dial =
			dial_start(transport->host->events, &targets, on_dial_ended, link, error);
	else
		error_set(error, "link: the peer's address is malformed");
	if (link->dial)
		return &link->base;
	destroy(link);
	return NULL;
}

struct pending_connection *tcp_arrive(void *owner, int fd)
{
	struct link *link = create(owner);

	if (!link) {
		close(fd);
		return NULL;
	}
	link->connected = true;
	if (watch_socket(link, fd) && event_add(link->readable, NULL) == 0)
		return &link->pending;
	destroy(link);
	return NULL;
}

void tcp_evict(struct pending_connection *pending)
{
	destroy(CONTAINER_OF(pending, struct link, pending));
}
