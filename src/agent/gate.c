#include "agent/gate.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <unistd.h>

#include "agent/agent.h"

#define SILENCE_SECONDS 10
/* A client sends its greeting in one piece, with its namespace well within this. */
#define GREETING_SIZE 4096
/* libpmix's listener is among the agent's first few descriptors. */
#define FIRST_FDS 256

static atomic_int guarded_fd = -1;

static bool is_tcp_listener(int fd)
{
	struct endpoint endpoint;
	int listening = 0;
	socklen_t size = sizeof(listening);

	return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening &&
	       endpoint_of_socket(fd, &endpoint);
}

void gate_install(void)
{
	const int seconds = SILENCE_SECONDS;

	for (int fd = 0; fd < FIRST_FDS; fd++) {
		if (is_tcp_listener(fd)) {
			setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof(seconds));
			atomic_store(&guarded_fd, fd);
			return;
		}
	}
}

static bool names_this_job(int fd)
{
	char greeting[GREETING_SIZE];
	ssize_t size = recv(fd, greeting, sizeof(greeting), MSG_PEEK | MSG_DONTWAIT);

	return size > 0 &&
	       memmem(greeting, (size_t)size, agent.job.nspace, strlen(agent.job.nspace) + 1);
}

/* The parameters are as the C library declares them. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int accept(int listener, __SOCKADDR_ARG address, socklen_t *restrict size)
{
	int fd = accept4(listener, address, size, 0);

	if (fd < 0 || listener != atomic_load(&guarded_fd) || names_this_job(fd))
		return fd;
	close(fd);
	errno = EAGAIN;
	return -1;
}
