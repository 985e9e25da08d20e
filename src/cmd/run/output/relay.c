#include "cmd/run/output/relay.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/run/output/lines.h"
#include "config/limits.h"
#include "util/clock.h"
#include "util/must.h"
#include "util/text.h"
#include "util/thread.h"

#define READ_SIZE 65536
/* Empties the largest pipe, and is an end for a process that has outlived the job and writes on. */
#define LAST_READS 32

struct input {
	struct line_source source;
	int fd; /* -1 once it has ended */
	SLIST_ENTRY(input) of_all, of_paused;
};

struct relay {
	int fd, epoll_fd, stop_fd;
	bool is_shared;
	pthread_t thread;
	SLIST_HEAD(, input) all; /* the newest first; the main thread's until the stop */

	/* The thread's. */
	struct lines lines;
	SLIST_HEAD(, input) paused; /* not read, while they wait for another's line */
	int failure;                /* the errno of a write; output is dropped from then on */
};

static bool watch(struct relay *relay, int fd, struct input *input)
{
	return epoll_ctl(relay->epoll_fd, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ EPOLLIN, { .ptr = input } }) == 0;
}

/* A rank that has yet to exec has the descriptor too, so closing it would not end the watch. */
static void end_input(struct relay *relay, struct input *input)
{
	epoll_ctl(relay->epoll_fd, EPOLL_CTL_DEL, input->fd, NULL);
	close(input->fd);
	input->fd = -1;
	input->source.has_ended = true;
}

/* False if there was nothing to read. */
static bool read_input(struct relay *relay, struct input *input)
{
	uint8_t text[READ_SIZE];
	const ssize_t size = read(input->fd, text, sizeof(text));

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size <= 0 || relay->failure == EPIPE) {
		end_input(relay, input);
		return false;
	}
	lines_add(&relay->lines, &input->source, (struct bytes){ text, (size_t)size }, clock_ms());
	return true;
}

static void pause_if_full(struct relay *relay, struct input *input)
{
	if (!lines_is_full(&input->source))
		return;
	epoll_ctl(relay->epoll_fd, EPOLL_CTL_DEL, input->fd, NULL);
	SLIST_INSERT_HEAD(&relay->paused, input, of_paused);
}

static void resume_inputs(struct relay *relay)
{
	struct input *next = SLIST_FIRST(&relay->paused), *input;

	SLIST_INIT(&relay->paused);
	while ((input = next)) {
		next = SLIST_NEXT(input, of_paused);
		if (lines_is_full(&input->source))
			SLIST_INSERT_HEAD(&relay->paused, input, of_paused);
		else
			must(watch(relay, input->fd, input) ? input : NULL);
	}
}

/* A pipe keeps a write of PIPE_BUF together, so whole lines of that size need no lock. */
static ssize_t write_size(const struct relay *relay)
{
	const uint8_t *text, *newline;

	if (!relay->is_shared || evbuffer_get_length(relay->lines.merged) <= PIPE_BUF)
		return -1;
	text = must(evbuffer_pullup(relay->lines.merged, PIPE_BUF));
	newline = memrchr(text, '\n', PIPE_BUF);
	return newline ? newline - text + 1 : PIPE_BUF;
}

/* Keeps the other relays out of a longer line. */
static void set_lock(const struct relay *relay, short type)
{
	if (relay->is_shared)
		fcntl(relay->fd, F_SETLKW, &(struct flock){ .l_type = type });
}

static void write_merged(struct relay *relay)
{
	struct evbuffer *merged = relay->lines.merged;

	if (!evbuffer_get_length(merged))
		return;
	set_lock(relay, F_WRLCK);
	while (evbuffer_get_length(merged) && !relay->failure) {
		if (evbuffer_write_atmost(merged, relay->fd, write_size(relay)) >= 0)
			continue;
		if (errno == EAGAIN)
			poll(&(struct pollfd){ relay->fd, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			relay->failure = errno == ECONNRESET ? EPIPE : errno;
	}
	set_lock(relay, F_UNLCK);
	evbuffer_drain(merged, SIZE_MAX);
}

/* Returns false at the stop. */
static bool read_inputs(struct relay *relay, uint64_t until_ms)
{
	struct epoll_event events[64];
	const int count = epoll_wait(relay->epoll_fd, events, COUNT_OF(events),
				     until_ms == UINT64_MAX ? -1 : (int)clock_ms_until(until_ms));
	eventfd_t stop;

	for (int i = 0; i < count; i++) {
		struct input *input = events[i].data.ptr;

		if (!input)
			return eventfd_read(relay->stop_fd, &stop) != 0;
		if (read_input(relay, input))
			pause_if_full(relay, input);
	}
	return true;
}

static void drain_inputs(struct relay *relay)
{
	struct input *input;

	SLIST_FOREACH(input, &relay->all, of_all) {
		for (int i = 0; i < LAST_READS && input->fd >= 0 && read_input(relay, input); i++)
			;
		if (input->fd >= 0)
			end_input(relay, input);
	}
	lines_advance(&relay->lines, clock_ms());
	if (relay->is_shared)
		lines_break(&relay->lines);
	write_merged(relay);
}

static void *run(void *argument)
{
	struct relay *relay = argument;
	uint64_t next_ms = UINT64_MAX;

	while (read_inputs(relay, next_ms)) {
		next_ms = lines_advance(&relay->lines, clock_ms());
		if (relay->is_shared && relay->lines.open && relay->lines.open->has_ended)
			lines_break(&relay->lines);
		write_merged(relay);
		resume_inputs(relay);
	}
	drain_inputs(relay);
	return NULL;
}

static void destroy(struct relay *relay)
{
	struct input *input;

	while ((input = SLIST_FIRST(&relay->all))) {
		SLIST_REMOVE_HEAD(&relay->all, of_all);
		evbuffer_free(input->source.held);
		free(input);
	}
	lines_free(&relay->lines);
	close(relay->fd);
	close(relay->epoll_fd);
	close(relay->stop_fd);
	free(relay);
}

struct relay *relay_start(int fd, bool is_shared, struct dconn_error *error)
{
	struct relay *relay = NEW(struct relay, .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
				  .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
				  .stop_fd = eventfd(0, EFD_CLOEXEC), .is_shared = is_shared);

	lines_init(&relay->lines, isatty(fd) ? LIMIT_TTY_LINE_MS : LIMIT_OPEN_LINE_MS);
	if (relay->fd < 0 || relay->epoll_fd < 0 || relay->stop_fd < 0 ||
	    !watch(relay, relay->stop_fd, NULL))
		error_set(error, "cannot pass on the ranks' output: %s", strerror(errno));
	else if (thread_start_and_wait(&relay->thread, "dconn-relay", run, relay, error))
		return relay;
	destroy(relay);
	return NULL;
}

bool relay_add(struct relay *relay, int fd, const char *label, bool may_prompt)
{
	struct input *input = NEW(
		struct input, { .may_prompt = may_prompt, .held = must(evbuffer_new()) }, .fd = fd);

	text_format(input->source.label, sizeof(input->source.label), "%s", label);
	SLIST_INSERT_HEAD(&relay->all, input, of_all);
	return fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && watch(relay, fd, input);
}

void relay_stop(struct relay *relay)
{
	eventfd_write(relay->stop_fd, 1);
}

bool relay_join(struct relay *relay, int *lost)
{
	const uint64_t until_ms = clock_read_us(CLOCK_REALTIME) / 1000 + LIMIT_TICK_MS;
	const struct timespec until = { (time_t)(until_ms / 1000),
					(long)(until_ms % 1000) * 1000000 };

	if (pthread_timedjoin_np(relay->thread, NULL, &until) != 0)
		return false;
	if (relay->failure && relay->failure != EPIPE)
		*lost = relay->failure;
	destroy(relay);
	return true;
}
