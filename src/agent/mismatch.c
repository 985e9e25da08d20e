#include "agent/mismatch.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/pmix/compat/peer_owner.h"
#include "job/inherited.h"
#include "job/local.h"
#include "util/io.h"
#include "util/must.h"
#include "util/process.h"
#include "util/text.h"

#define NSPACE "dconn.mismatch"

/* The tasks' sockets, their PMI_FD, follow these. */
enum source {
	SOURCE_CONTROL,
	SOURCE_CHECK_IN,
	SOURCE_PORT,
	SOURCE_FIRST_TASK,
};

struct mismatch {
	const struct release *launcher;
	struct pollfd *sources;
	size_t source_count;
	uint16_t port;
	int kernel_fd; /* for peer_owner_socket(); -1 if it cannot tell */
};

/*
 * The monitor takes the closed socket for our end, and ends the step with our last words. The
 * client, if `fd` is one, is kept waiting for that: after an error it might run as a job of its
 * own.
 */
static noreturn void refuse(const struct mismatch *mismatch, int fd)
{
	fprintf(stderr,
		AGENT_REFUSAL "it is " RELEASE_FORMAT ", but its launcher is " RELEASE_FORMAT "\n",
		RELEASE_WORDS(&own_release), RELEASE_WORDS(mismatch->launcher));
	close(AGENT_FD_CONTROL);
	if (fd >= 0)
		TEMP_FAILURE_RETRY(poll(&(struct pollfd){ fd, POLLRDHUP, 0 }, 1, -1));
	_exit(EXIT_FAILURE);
}

static void add_source(struct mismatch *mismatch, int fd)
{
	mismatch->sources = must(reallocarray(mismatch->sources, mismatch->source_count + 1,
					      sizeof(*mismatch->sources)));
	mismatch->sources[mismatch->source_count++] = (struct pollfd){ fd, POLLIN, 0 };
}

/* Just enough for a client of any release to connect. */
static void answer(const struct mismatch *mismatch, uint32_t rank, int fd)
{
	static const char *const addresses[] = { "PMIX_SERVER_URI2", "PMIX_SERVER_URI21",
						 "PMIX_SERVER_URI3", "PMIX_SERVER_URI4",
						 "PMIX_SERVER_URI41" };
	struct writer variables = { 0 }, whole = { 0 };
	char text[64];

	text_format(text, sizeof(text), NSPACE "-server.0;tcp4://127.0.0.1:%u", mismatch->port);
	for (size_t i = 0; i < COUNT_OF(addresses); i++)
		variable_write(&variables, VARIABLE_SET, addresses[i], text);
	text_format(text, sizeof(text), "%u", rank);
	variable_write(&variables, VARIABLE_SET, "PMIX_RANK", text);
	variable_write(&variables, VARIABLE_SET, "PMIX_NAMESPACE", NSPACE);
	variable_write(&variables, VARIABLE_DEFAULT, "MPICH_PMI_VERSION", "1");
	write_bytes(&whole, must_write(&variables));
	write_all(fd, must_write(&whole));
	writer_free(&variables);
	writer_free(&whole);
}

static void take_check_in(struct mismatch *mismatch)
{
	struct check_in check_in;
	int fd;
	const enum receipt receipt = check_in_receive(AGENT_FD_CHECK_IN, &check_in, &fd);

	if (receipt == CLOSED)
		mismatch->sources[SOURCE_CHECK_IN].fd = -1;
	if (receipt != RECEIVED)
		return;
	if (fd < 0)
		refuse(mismatch, -1);
	answer(mismatch, check_in.rank, fd);
	add_source(mismatch, fd);
}

/* Another user's connection must not end the step. */
static void take_connection(const struct mismatch *mismatch)
{
	const int fd = accept4(mismatch->sources[SOURCE_PORT].fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0 && net_is_exhausted(errno))
		refuse(mismatch, -1);
	if (fd < 0)
		return;
	if (mismatch->kernel_fd < 0 || peer_owner_socket(mismatch->kernel_fd, fd, geteuid()))
		refuse(mismatch, fd);
	close(fd);
}

/* Drops what has come. A note of the monitor's is no request. */
static enum receipt drain(int fd)
{
	char byte;
	const ssize_t size = recv(fd, &byte, 1, MSG_DONTWAIT);

	if (size > 0)
		return RECEIVED;
	return size < 0 && (errno == EAGAIN || errno == EINTR) ? NOTHING_YET : CLOSED;
}

static void hear_task(const struct mismatch *mismatch, struct pollfd *task)
{
	const enum receipt receipt = drain(task->fd);

	if (receipt == RECEIVED)
		refuse(mismatch, task->fd);
	if (receipt == CLOSED) {
		close(task->fd);
		task->fd = -1;
	}
}

void mismatch_serve(const struct release *launcher)
{
	static struct mismatch mismatch;
	struct in6_addr loopback;
	int listener;

	mismatch.launcher = launcher;
	allow_all_descriptors();
	ip_parse("127.0.0.1", &loopback);
	listener = net_listen(&loopback, (struct port_range){ 0 }, &mismatch.port, NULL);
	if (listener < 0)
		refuse(&mismatch, -1);
	mismatch.kernel_fd = peer_owner_open(listener);
	add_source(&mismatch, AGENT_FD_CONTROL);
	add_source(&mismatch, AGENT_FD_CHECK_IN);
	add_source(&mismatch, listener);
	while (drain(AGENT_FD_CONTROL) != CLOSED) {
		if (TEMP_FAILURE_RETRY(poll(mismatch.sources, mismatch.source_count, -1)) < 0)
			refuse(&mismatch, -1);
		for (size_t i = SOURCE_FIRST_TASK; i < mismatch.source_count; i++)
			if (mismatch.sources[i].revents)
				hear_task(&mismatch, &mismatch.sources[i]);
		if (mismatch.sources[SOURCE_PORT].revents)
			take_connection(&mismatch);
		if (mismatch.sources[SOURCE_CHECK_IN].revents)
			take_check_in(&mismatch);
	}
	_exit(EXIT_SUCCESS);
}
