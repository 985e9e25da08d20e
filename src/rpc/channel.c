#include "rpc/channel.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <sys/socket.h>
#include <unistd.h>

#define PREFIX_SIZE 5

static void drop(struct channel *channel, const char *why)
{
	channel_close(channel);
	channel->on_closed(channel, why);
}

static void on_readable(struct bufferevent *stream, void *argument)
{
	struct evbuffer *input = bufferevent_get_input(stream);
	struct channel *channel = argument;
	uint8_t prefix[PREFIX_SIZE];

	while (evbuffer_copyout(input, prefix, sizeof(prefix)) == sizeof(prefix)) {
		size_t size = load_u32(prefix);
		const uint8_t *frame;
		struct reader body;

		if (size > channel->most_body) {
			drop(channel, "a message was too long");
			return;
		}
		if (evbuffer_get_length(input) < PREFIX_SIZE + size)
			return;
		frame = evbuffer_pullup(input, (ev_ssize_t)(PREFIX_SIZE + size));
		if (!frame) {
			drop(channel, "out of memory");
			return;
		}
		body = reader_of((struct bytes){ frame + PREFIX_SIZE, size });
		if (!channel->on_message(channel, prefix[PREFIX_SIZE - 1], &body)) {
			drop(channel, "a message was malformed");
			return;
		}
		evbuffer_drain(input, PREFIX_SIZE + size);
	}
}

/*
 * A peer that has gone may have left messages unread, so a failed write ends nothing: the read
 * that follows does.
 */
static void on_event(struct bufferevent *stream, short what, void *argument)
{
	if (what & BEV_EVENT_READING)
		drop(argument, what & BEV_EVENT_EOF ? "closed by the peer" : strerror(errno));
}

bool channel_open(struct channel *channel, struct event_base *events, int fd)
{
	channel->stream = bufferevent_socket_new(events, fd, BEV_OPT_CLOSE_ON_FREE);
	if (!channel->stream) {
		close(fd);
		return false;
	}
	bufferevent_setcb(channel->stream, on_readable, NULL, on_event, channel);
	if (bufferevent_enable(channel->stream, EV_READ) != 0)
		channel_close(channel);
	return channel->stream != NULL;
}

void channel_close(struct channel *channel)
{
	if (channel->stream)
		bufferevent_free(channel->stream);
	channel->stream = NULL;
}

void frame_write(struct writer *writer, enum sideband_type type, struct bytes body)
{
	writer->failed |= !body.data || body.size > MAX_SIDEBAND_BODY;
	write_u32(writer, (uint32_t)body.size);
	write_u8(writer, (uint8_t)type);
	write_raw(writer, body.data, body.size);
}

/* Not left to the loop, because an agent may be killed as soon as its ranks have ended. */
void channel_send(struct channel *channel, enum sideband_type type, struct bytes body)
{
	struct writer frame = { 0 };
	int fd;

	if (!channel->stream)
		return;
	fd = bufferevent_getfd(channel->stream);
	frame_write(&frame, type, body);
	if (!frame.failed && !evbuffer_get_length(bufferevent_get_output(channel->stream)))
		evbuffer_write(frame.buffer, fd);
	if (frame.failed || bufferevent_write_buffer(channel->stream, frame.buffer) != 0)
		shutdown(fd, SHUT_RDWR);
	writer_free(&frame);
}

void channel_send_written(struct channel *channel, enum sideband_type type, struct writer *body)
{
	channel_send(channel, type, writer_bytes(body));
	writer_free(body);
}
