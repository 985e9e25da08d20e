/* One blocking socket: a system call to send a message, and one to receive it. */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bare.h"

static int connection;

static int open_socket(void)
{
	const int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;

	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) != 0)
		err(1, "socket");
	return fd;
}

void bare_open(bool leads)
{
	struct sockaddr_in ours = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) }, theirs;
	socklen_t size = sizeof(ours);
	const int fd = open_socket();

	if (!leads && (bind(fd, (struct sockaddr *)&ours, size) != 0 || listen(fd, 1) != 0 ||
		       getsockname(fd, (struct sockaddr *)&ours, &size) != 0))
		err(1, "listen");
	bare_swap(&ours, size, &theirs, size);
	if (leads) {
		connection = connect(fd, (struct sockaddr *)&theirs, size) == 0 ? fd : -1;
	} else {
		connection = accept(fd, NULL, NULL);
		close(fd);
	}
	if (connection < 0)
		err(1, "connect");
}

void bare_send(const void *data, size_t size, unsigned count)
{
	while (count--)
		if (send(connection, data, size, 0) != (ssize_t)size)
			err(1, "send");
}

void bare_receive(void *data, size_t size, unsigned count)
{
	while (count--)
		if (recv(connection, data, size, MSG_WAITALL) != (ssize_t)size)
			errx(1, "the connection has ended");
}

void bare_close(void)
{
	close(connection);
}
