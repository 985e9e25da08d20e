#include "agent/pmix/compat/connection.h"

#include <errno.h>
#include <event2/buffer.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "agent/local/client_process.h"
#include "agent/local/process.h"
#include "agent/pmix/compat/entry_queue.h"

/* Descriptors are given out from the bottom, and a rank takes two. Untouched pages cost nothing. */
#define MAX_FDS (8 * (MAX_RANKS_PER_NODE + 1))
/* How much of a request wants() is shown. If it declines, the rest goes straight to libpmix. */
#define START_SIZE 1024
#define EVENT_TAG 0

/* Big-endian. */
struct header {
	uint32_t index, tag, body_size;
#if SIZE_MAX > UINT32_MAX
	uint32_t padding;
#endif
};

enum stage {
	STAGE_HEADER,
	STAGE_START,
	STAGE_BODY,
	STAGE_SERVING, /* libpmix is reading it */
};

/* The request that is coming in, with its header. */
struct input {
	enum stage stage;
	uint8_t *data;
	size_t wanted, filled, served;
	size_t unread; /* what follows `wanted` in the socket */
};

struct connection {
	/* libpmix's thread's. */
	struct caller caller;
	uint32_t client_inode; /* of its own socket; 0 if the kernel cannot say */
	bool has_greeting_header, has_greeting;
	bool is_paused;
	struct input input;

	/* Under the lock. */
	size_t unsent;           /* bytes left of a message that libpmix is sending */
	struct evbuffer *output; /* what waits for room in the socket */
	bool will_retry;
};

static struct {
	pthread_mutex_t lock; /* for writing to any connection, and for closing one */
	const struct connection_handlers *handlers;
	atomic_uint_fast64_t opened;
	atomic_uint ungreeted;
	atomic_bool has_read, has_written;

	/* libpmix's thread's. */
	int fd_end; /* above that of every client that has greeted */
	uint64_t events_written;
	bool was_busy; /* it has read or written, since it last came to a paused connection */
} shared = { .lock = PTHREAD_MUTEX_INITIALIZER };

static _Atomic(struct connection *) by_fd[MAX_FDS];

void connection_set_handlers(const struct connection_handlers *handlers)
{
	shared.handlers = handlers;
}

static void expect(struct input *input, enum stage stage, size_t size)
{
	input->stage = stage;
	input->wanted = size;
	input->data = must(realloc(input->data, size));
}

static void expect_header(struct input *input)
{
	input->filled = input->served = 0;
	expect(input, STAGE_HEADER, sizeof(struct header));
}

bool connection_open(int fd, uint32_t client_inode)
{
	struct connection *connection;

	if (fd >= MAX_FDS)
		return false;
	/* Or the end of a reply could wait 40 ms for the client to acknowledge its start. */
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	connection = must(calloc(1, sizeof(*connection)));
	connection->caller = (struct caller){ .fd = fd, .connection = ++shared.opened };
	connection->client_inode = client_inode;
	connection->output = must(evbuffer_new());
	expect_header(&connection->input);
	shared.ungreeted++;
	atomic_store(&by_fd[fd], connection);
	return true;
}

struct connection *connection_find(int fd)
{
	return fd >= 0 && fd < MAX_FDS ? atomic_load(&by_fd[fd]) : NULL;
}

void connection_close(struct connection *connection)
{
	pthread_mutex_lock(&shared.lock);
	atomic_store(&by_fd[connection->caller.fd], NULL);
	pthread_mutex_unlock(&shared.lock);
	entry_queue_on_started(connection->caller.fd);
	calls_end_all(connection->caller.client.rank, connection->caller.connection);
	shared.ungreeted -= !connection->has_greeting;
	evbuffer_free(connection->output);
	free(connection->input.data);
	free(connection);
}

/* libpmix reads the header, and then the body, each in one call. */
void connection_on_received(struct connection *connection, uint8_t *data, size_t size)
{
	if (connection->has_greeting)
		return;
	if (!connection->has_greeting_header) {
		connection->has_greeting_header = true;
	} else if (greeting_take(data, size, &connection->caller.client)) {
		connection->has_greeting = true;
		shared.fd_end = MAX(shared.fd_end, connection->caller.fd + 1);
		shared.ungreeted--;
		if (!connection->caller.client.is_tool)
			connection->caller.pid = client_process_find(connection->caller.client.rank,
								     connection->client_inode);
		shared.handlers->on_greeting(&connection->caller);
	} else {
		connection_close(connection);
	}
}

bool connection_any_ungreeted(void)
{
	return shared.ungreeted != 0;
}

bool connection_has_carried_both(void)
{
	return atomic_load(&shared.has_read) && atomic_load(&shared.has_written);
}

static struct bytes body_of(const struct input *input)
{
	return (struct bytes){ input->data + sizeof(struct header),
			       input->filled - sizeof(struct header) };
}

static void replace_body(struct input *input, struct bytes body)
{
	expect(input, STAGE_SERVING, sizeof(struct header) + body.size);
	store_u32(input->data + offsetof(struct header, body_size), (uint32_t)body.size);
	memcpy(input->data + sizeof(struct header), body.data, body.size);
	input->filled = input->wanted;
}

static void hand_to_handler(struct connection *connection)
{
	struct input *input = &connection->input;
	struct writer replacement = { 0 };

	input->stage = STAGE_SERVING;
	if (shared.handlers->on_request(&connection->caller, body_of(input), &replacement))
		expect_header(input);
	else if (must_write(&replacement).size)
		replace_body(input, must_write(&replacement));
	writer_free(&replacement);
}

static void expect_more(struct input *input, enum stage stage, size_t size)
{
	input->unread -= size;
	expect(input, stage, input->wanted + size);
}

/* Moves to the next stage, once the current one has all of its bytes. */
static void advance(struct connection *connection)
{
	struct input *input = &connection->input;

	if (input->stage == STAGE_HEADER) {
		connection->caller.tag = load_u32(input->data + offsetof(struct header, tag));
		if (!connection->caller.first_tag)
			connection->caller.first_tag = connection->caller.tag;
		input->unread = load_u32(input->data + offsetof(struct header, body_size));
		expect_more(input, STAGE_START,
			    input->unread < START_SIZE ? input->unread : START_SIZE);
		atomic_store(&shared.has_read, true);
	} else if (input->stage == STAGE_BODY) {
		hand_to_handler(connection);
	} else if (shared.handlers->wants(&connection->caller, body_of(input))) {
		expect_more(input, STAGE_BODY, input->unread);
	} else {
		input->stage = STAGE_SERVING;
	}
}

/* Not read(), nor recv(), which would come back here. */
static ssize_t receive(int fd, uint8_t *data, size_t size)
{
	return recvfrom(fd, data, size, MSG_DONTWAIT, NULL, NULL);
}

static ssize_t serve(struct connection *connection, uint8_t *data, size_t size)
{
	struct input *input = &connection->input;
	const size_t held = input->filled - input->served;
	ssize_t given;

	if (held) {
		given = (ssize_t)(size < held ? size : held);
		memcpy(data, input->data + input->served, (size_t)given);
		input->served += (size_t)given;
	} else {
		given = receive(connection->caller.fd, data,
				size < input->unread ? size : input->unread);
		input->unread -= given > 0 ? (size_t)given : 0;
	}
	if (input->served == input->filled && !input->unread)
		expect_header(input);
	return given;
}

static ssize_t would_block(void)
{
	errno = EAGAIN;
	return -1;
}

/* libpmix polls the socket, and cannot be told not to. So that it does not spin, it rests here. */
static ssize_t read_nothing(void)
{
	if (!shared.was_busy)
		poll(NULL, 0, LIMIT_PAUSED_MS);
	shared.was_busy = false;
	return would_block();
}

/*
 * Buffers one request at most. libpmix reads a request to its end before it polls again, so it
 * never sleeps on the socket while data waits here.
 */
ssize_t connection_read(struct connection *connection, uint8_t *data, size_t size)
{
	struct input *input = &connection->input;

	if (input->stage != STAGE_SERVING && shared.handlers->must_wait(&connection->caller))
		return would_block();
	if (connection->is_paused)
		return read_nothing();
	shared.was_busy = true;
	while (input->stage != STAGE_SERVING) {
		ssize_t got;

		if (input->filled == input->wanted) {
			advance(connection);
			if (input->stage == STAGE_HEADER) /* taken: let other clients be served */
				return would_block();
			continue;
		}
		got = receive(connection->caller.fd, input->data + input->filled,
			      input->wanted - input->filled);
		if (got <= 0)
			return got;
		input->filled += (size_t)got;
	}
	return serve(connection, data, size);
}

static ssize_t transmit(int fd, const struct iovec *parts, int count)
{
	const struct msghdr message = { .msg_iov = (struct iovec *)parts,
					.msg_iovlen = (size_t)count };

	return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* With the lock held. NULL if the caller's connection has closed. */
static struct connection *connection_of(const struct caller *caller)
{
	struct connection *connection = connection_find(caller->fd);

	return connection && connection->caller.connection == caller->connection ? connection
										 : NULL;
}

static void retry(void *argument);

/*
 * With the lock held. A full socket is retried on a timer, not polled, since libpmix may close it
 * at any time. After an error the output is dropped; libpmix sees the error at its next read.
 */
static void flush(struct connection *connection)
{
	struct evbuffer *output = connection->output;
	struct caller *later;
	struct iovec part;

	while (!connection->unsent && evbuffer_peek(output, -1, NULL, &part, 1) && part.iov_len) {
		const ssize_t sent = transmit(connection->caller.fd, &part, 1);

		if (sent < 0 && errno == EAGAIN)
			break;
		evbuffer_drain(output, sent < 0 ? SIZE_MAX : (size_t)sent);
	}
	if (connection->unsent || connection->will_retry || !evbuffer_get_length(output))
		return;
	later = NEW(struct caller, .fd = connection->caller.fd,
		    .connection = connection->caller.connection);
	connection->will_retry = true;
	agent_post(&this_agent, retry, later, LIMIT_FULL_QUEUE_MS);
}

static void retry(void *argument)
{
	struct connection *connection;

	pthread_mutex_lock(&shared.lock);
	connection = connection_of(argument);
	if (connection) {
		connection->will_retry = false;
		flush(connection);
	}
	pthread_mutex_unlock(&shared.lock);
	free(argument);
}

/* With the lock held. Queues what the socket does not take at once. */
static void enqueue(struct connection *connection, const struct iovec *parts, int count)
{
	const bool is_idle = !connection->unsent && !evbuffer_get_length(connection->output);
	const ssize_t sent = is_idle ? transmit(connection->caller.fd, parts, count) : 0;
	size_t skip = sent > 0 ? (size_t)sent : 0;

	for (int i = 0; i < count; i++) {
		const size_t done = skip < parts[i].iov_len ? skip : parts[i].iov_len;

		skip -= done;
		if (done < parts[i].iov_len &&
		    evbuffer_add(connection->output, (const uint8_t *)parts[i].iov_base + done,
				 parts[i].iov_len - done) != 0)
			must(NULL);
	}
	flush(connection);
}

static void reply(const struct caller *caller, struct bytes bytes)
{
	struct header header = { .tag = htobe32(caller->tag),
				 .body_size = htobe32((uint32_t)bytes.size) };
	const struct iovec parts[] = { { &header, sizeof(header) },
				       { (uint8_t *)bytes.data, bytes.size } };
	struct connection *connection;

	calls_end(caller_call_id(caller));
	pthread_mutex_lock(&shared.lock);
	connection = connection_of(caller);
	if (connection)
		enqueue(connection, parts, COUNT_OF(parts));
	pthread_mutex_unlock(&shared.lock);
}

void connection_reply(const struct caller *caller, struct writer *body)
{
	reply(caller, must_write(body));
	writer_free(body);
}

void connection_reply_status(const struct caller *caller, pmix_status_t status)
{
	struct writer body = { 0 };

	if (status == PMIX_SUCCESS) {
		reply(caller, message_success(caller->client.encoding));
		return;
	}
	message_write_status(&body, caller->client.encoding, status);
	connection_reply(caller, &body);
}

/* libpmix begins each message with one call, which has the header and the body as its two parts. */
static bool is_taken(const struct connection *connection, const struct iovec *parts, int count)
{
	struct caller caller = connection->caller;

	if (connection->unsent || count != 2 || parts[0].iov_len != sizeof(struct header))
		return false;
	atomic_store(&shared.has_written, true);
	caller.tag = load_u32((const uint8_t *)parts[0].iov_base + offsetof(struct header, tag));
	shared.events_written += caller.tag == EVENT_TAG;
	calls_end(caller_call_id(&caller));
	return shared.handlers->on_reply(&caller,
					 (struct bytes){ parts[1].iov_base, parts[1].iov_len });
}

/* Messages must not interleave: ours wait until libpmix's is sent, and its next waits for ours. */
ssize_t connection_write(struct connection *connection, const struct iovec *parts, int count)
{
	ssize_t size = 0, sent;
	int error = 0;

	for (int i = 0; i < count; i++)
		size += (ssize_t)parts[i].iov_len;
	shared.was_busy = true;
	if (is_taken(connection, parts, count))
		return size;
	pthread_mutex_lock(&shared.lock);
	if (!connection->unsent && evbuffer_get_length(connection->output)) {
		enqueue(connection, parts, count);
		sent = size;
	} else if ((sent = transmit(connection->caller.fd, parts, count)) > 0) {
		connection->unsent = (size_t)(size - sent);
		flush(connection);
	} else {
		error = errno;
	}
	pthread_mutex_unlock(&shared.lock);
	errno = error;
	return sent;
}

void connection_pause(const struct caller *caller)
{
	struct connection *connection = connection_find(caller->fd);

	if (connection)
		connection->is_paused = true;
}

void connection_resume_all(void)
{
	for (int fd = 0; fd < shared.fd_end; fd++) {
		struct connection *connection = connection_find(fd);

		if (connection)
			connection->is_paused = false;
	}
}

/* A socket that has failed counts as having room, since its output is dropped. */
bool connection_all_have_room(void)
{
	bool has_room = true;

	pthread_mutex_lock(&shared.lock);
	for (int fd = 0; fd < shared.fd_end && has_room; fd++) {
		const struct connection *connection = connection_find(fd);
		struct pollfd socket = { fd, POLLOUT, 0 };

		if (connection)
			has_room =
				poll(&socket, 1, 0) == 1 &&
				(socket.revents != POLLOUT ||
				 (!connection->unsent && !evbuffer_get_length(connection->output)));
	}
	pthread_mutex_unlock(&shared.lock);
	return has_room;
}

uint64_t connection_events_written(void)
{
	return shared.events_written;
}
