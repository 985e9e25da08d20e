#include "sockets.h"

#include <dirent.h>
#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "unit.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static bool has_option(int fd, int name)
{
	int value = 0;
	socklen_t size = sizeof(value);

	return getsockopt(fd, SOL_SOCKET, name, &value, &size) == 0 && value;
}

static bool is_loopback(const union address *address)
{
	if (address->any.sa_family == AF_INET)
		return address->v4.sin_addr.s_addr == htonl(INADDR_LOOPBACK);
	return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

static bool is_connected(int fd)
{
	union address peer = { .v6 = { 0 } };
	socklen_t size = sizeof(peer);

	return getpeername(fd, &peer.any, &size) == 0 && is_loopback(&peer);
}

static void count_descriptor(struct census *census, int fd)
{
	union address address = { .v6 = { 0 } };
	socklen_t size = sizeof(address);

	census->descriptors++;
	if (fd <= STDERR_FILENO || getsockname(fd, &address.any, &size) != 0 ||
	    (address.any.sa_family != AF_INET && address.any.sa_family != AF_INET6))
		return;
	census->keepalives += has_option(fd, SO_KEEPALIVE);
	if (is_connected(fd))
		census->connection = fd;
	if (!has_option(fd, SO_ACCEPTCONN) || census->listeners == MAX_LISTENERS)
		return;
	census->exposed += !is_loopback(&address);
	/* Both families keep the port in the same place. */
	census->ports[census->listeners++] = ntohs(address.v4.sin_port);
}

struct census sockets_census(void)
{
	struct census census = { .connection = -1 };
	DIR *directory = opendir("/proc/self/fd");

	assert_non_null(directory);
	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			count_descriptor(&census, (int)strtol(entry->d_name, NULL, 10));
	if (directory)
		closedir(directory);
	return census;
}

bool sockets_have_ipv6_loopback(void)
{
	const union address address = { .v6 = { .sin6_family = AF_INET6,
						.sin6_addr = IN6ADDR_LOOPBACK_INIT } };
	const int fd = socket(AF_INET6, SOCK_STREAM, 0);

	if (fd < 0)
		return false;
	const bool bound = bind(fd, &address.any, sizeof(address.v6)) == 0;

	close(fd);
	return bound;
}

static union address loopback(uint16_t port)
{
	return (union address){ .v4 = { .sin_family = AF_INET,
					.sin_port = htons(port),
					.sin_addr = { htonl(INADDR_LOOPBACK) } } };
}

int sockets_listen(uint16_t *port)
{
	union address address = loopback(0);
	socklen_t size = sizeof(address.v4);
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_ok(bind(fd, &address.any, size));
	assert_ok(listen(fd, 1));
	assert_ok(getsockname(fd, &address.any, &size));
	*port = ntohs(address.v4.sin_port);
	return fd;
}

int sockets_connect(uint16_t port)
{
	const union address address = loopback(port);
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_ok(connect(fd, &address.any, sizeof(address.v4)));
	return fd;
}

void sockets_write(int fd, const void *data, size_t size)
{
	(void)send(fd, data, size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool sockets_is_closed(int fd)
{
	char byte;
	const ssize_t size = recv(fd, &byte, 1, MSG_DONTWAIT);

	if (size > 0)
		fail_msg("%s", "a stranger was sent something");
	return size == 0 || errno != EAGAIN;
}
