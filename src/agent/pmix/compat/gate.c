#include "agent/pmix/compat/gate.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <pmix.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "agent/core/report.h"
#include "agent/local/process.h"
#include "agent/pmix/compat/connection.h"
#include "agent/pmix/compat/encodings.h"
#include "agent/pmix/compat/entry_queue.h"
#include "agent/pmix/compat/listener_thread.h"
#include "agent/pmix/compat/peer_owner.h"

/* A client sends its greeting in one piece, with its namespace well within this. */
#define GREETING_SIZE 4096
/* libpmix's listener is among the agent's first few descriptors. */
#define FIRST_FDS 256

/* How a greeting begins, in this machine's byte order. */
struct greeting_header {
	uint32_t index, tag, body_size, padding;
};

static atomic_int guarded_fd = -1;
static atomic_int kernel_fd = -1;
static atomic_bool has_refused;

static bool is_tcp_listener(int fd)
{
	struct endpoint endpoint;
	int listening = 0;
	socklen_t size = sizeof(listening);

	return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening &&
	       endpoint_of_socket(fd, &endpoint);
}

static int find_listener(void)
{
	for (int fd = 0; fd < FIRST_FDS; fd++)
		if (is_tcp_listener(fd))
			return fd;
	agent_cannot("Check the job's PMIX_MCA_ variables.", "find libpmix's port");
}

/*
 * Sends the port an invalid greeting. By the time that connection is closed, our accept() must have
 * refused it. The wait counts polls and not clock time, so a suspended job does not time out.
 */
static void guard_and_prove(int listener)
{
	union socket_address address = { 0 };
	socklen_t size = sizeof(address);
	struct pollfd closed = { -1, POLLIN, 0 };

	if (getsockname(listener, &address.any, &size) == 0)
		closed.fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	atomic_store(&guarded_fd, listener); /* from here on, accept() may move the socket */
	if (closed.fd < 0 || connect(closed.fd, &address.any, size) != 0 ||
	    send(closed.fd, "", 1, MSG_NOSIGNAL) != 1)
		agent_cannot("Is loopback down there, or behind a firewall?",
			     "connect to libpmix's port (%s)", strerror(errno));
	shutdown(closed.fd, SHUT_WR);
	for (int turn = 0; turn < LIMIT_GATE_PROOF_MS / 1000 && poll(&closed, 1, 1000) <= 0; turn++)
		continue;
	close(closed.fd);
	if (!atomic_load(&has_refused))
		agent_cannot("Build dconn with a release of PMIx that its manual lists.",
			     "keep other users from the port of %s", PMIx_Get_version());
}

void gate_install(void)
{
	const int seconds = LIMIT_GREETING_MS / 1000;
	int listener = find_listener();
	struct endpoint port;

	endpoint_of_socket(listener, &port);
	entry_queue_init(&port);
	setsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof(seconds));
	atomic_store(&kernel_fd, peer_owner_open(listener));
	listener_thread_init();
	guard_and_prove(listener);
	if (!gate_knows_users())
		report_warning(&this_agent,
			       "the kernel of %s cannot say whose a connection is, so another user "
			       "there could pose as a rank, and tools are refused. Is the module "
			       "tcp_diag missing?",
			       job_host(&this_agent.job));
}

bool gate_knows_users(void)
{
	return atomic_load(&kernel_fd) >= 0;
}

static bool names_this_job(int fd)
{
	uint8_t greeting[GREETING_SIZE];
	ssize_t size = recv(fd, greeting, sizeof(greeting), MSG_PEEK | MSG_DONTWAIT);

	return size > 0 && memmem(greeting, (size_t)size, this_agent.job.nspace,
				  strlen(this_agent.job.nspace) + 1);
}

/* Otherwise libpmix would block as it reads the rest. */
static bool has_whole_greeting(int fd)
{
	struct greeting_header header;
	int size;

	return recv(fd, &header, sizeof(header), MSG_PEEK | MSG_DONTWAIT) == sizeof(header) &&
	       ioctl(fd, FIONREAD, &size) == 0 && header.body_size &&
	       (size_t)size == sizeof(header) + header.body_size;
}

static bool peek_greeting(int fd, struct greeting *client)
{
	const size_t start = sizeof(struct greeting_header);
	uint8_t copy[GREETING_SIZE];
	const ssize_t size = recv(fd, copy, sizeof(copy), MSG_PEEK | MSG_DONTWAIT);

	return size > (ssize_t)start && greeting_take(copy + start, (size_t)size - start, client);
}

static int refuse(int fd)
{
	atomic_store(&has_refused, true);
	close(fd);
	return -1;
}

/*
 * Returns the socket if libpmix is to have it now, or -1. Without the kernel's help, a client must
 * name the namespace. Tools do not, and are refused.
 */
static int examine(int fd)
{
	const uint32_t inode =
		gate_knows_users() ? peer_owner_socket(atomic_load(&kernel_fd), fd, geteuid()) : 0;
	const bool is_allowed = gate_knows_users() ? inode != 0 : names_this_job(fd);
	struct greeting client;

	if (!is_allowed || !has_whole_greeting(fd))
		return refuse(fd);
	if (!peek_greeting(fd, &client) || client.is_tool)
		return connection_open(fd, inode) ? fd : refuse(fd);
	encodings_on_accept(client.encoding);
	entry_queue_add((struct entrant){ fd, inode, client.encoding });
	return -1;
}

/* Or -1. No request may be on its way into libpmix when the greeting changes the encoding. */
static int next_rank(void)
{
	struct entrant rank;

	if (!entry_queue_take(&rank))
		return -1;
	if (!connection_open(rank.fd, rank.inode)) {
		entry_queue_on_started(rank.fd);
		return refuse(rank.fd);
	}
	if (encodings_are_mixed())
		listener_thread_let_pass();
	return rank.fd;
}

/* The parameters are as the C library declares them. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int accept(int listener, __SOCKADDR_ARG address, socklen_t *restrict size)
{
	const int guarded = atomic_load(&guarded_fd);
	const int source = listener == guarded ? listener_thread_await(listener) : listener;
	int fd = accept4(source, address, size, 0);

	/* libpmix would stop listening, or spin, and the rank would wait for ever. */
	if (fd < 0 && listener == guarded && net_is_exhausted(errno))
		agent_cannot(ADVICE_OPEN_FILES, "accept a connection over PMIx (%s)",
			     strerror(errno));
	if (fd < 0 || (guarded >= 0 && listener != guarded))
		return fd;
	fd = guarded >= 0 ? examine(fd) : refuse(fd);
	if (fd < 0)
		fd = next_rank();
	if (fd < 0)
		errno = EAGAIN;
	return fd;
}
