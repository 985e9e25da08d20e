#include "net/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

#define V4_OFFSET 12 /* of the IPv4 address in a mapped one */

static struct in6_addr ip_of_v4(struct in_addr v4)
{
	struct in6_addr ip = { .s6_addr = { [10] = 0xff, [11] = 0xff } };

	memcpy(ip.s6_addr + V4_OFFSET, &v4, sizeof(v4));
	return ip;
}

bool ip_parse(const char *text, struct in6_addr *ip)
{
	struct in_addr v4;

	if (inet_pton(AF_INET, text, &v4) != 1)
		return inet_pton(AF_INET6, text, ip) == 1;
	*ip = ip_of_v4(v4);
	return true;
}

struct endpoint_text ip_text(const struct in6_addr *ip)
{
	struct endpoint_text result;

	if (IN6_IS_ADDR_V4MAPPED(ip))
		inet_ntop(AF_INET, ip->s6_addr + V4_OFFSET, result.text, sizeof(result.text));
	else
		inet_ntop(AF_INET6, ip, result.text, sizeof(result.text));
	return result;
}

bool ip_is_loopback(const struct in6_addr *ip)
{
	return IN6_IS_ADDR_V4MAPPED(ip) ? ip->s6_addr[V4_OFFSET] == IN_LOOPBACKNET
					: IN6_IS_ADDR_LOOPBACK(ip);
}

bool endpoint_of(const struct sockaddr *address, struct endpoint *endpoint)
{
	union socket_address copy;

	if (address->sa_family == AF_INET) {
		memcpy(&copy, address, sizeof(copy.v4));
		*endpoint =
			(struct endpoint){ ip_of_v4(copy.v4.sin_addr), ntohs(copy.v4.sin_port) };
		return true;
	}
	if (address->sa_family != AF_INET6)
		return false;
	memcpy(&copy, address, sizeof(copy.v6));
	*endpoint = (struct endpoint){ copy.v6.sin6_addr, ntohs(copy.v6.sin6_port) };
	return true;
}

bool endpoint_of_socket(int fd, struct endpoint *endpoint)
{
	union socket_address address = { 0 };
	socklen_t size = sizeof(address);

	return getsockname(fd, &address.any, &size) == 0 && endpoint_of(&address.any, endpoint);
}

bool endpoint_of_peer(int fd, struct endpoint *endpoint)
{
	union socket_address address = { 0 };
	socklen_t size = sizeof(address);

	return getpeername(fd, &address.any, &size) == 0 && endpoint_of(&address.any, endpoint);
}

struct endpoint_text endpoint_text(const struct endpoint *endpoint)
{
	bool v4 = IN6_IS_ADDR_V4MAPPED(&endpoint->ip);
	struct endpoint_text result;

	text_format(result.text, sizeof(result.text), v4 ? "%s:%u" : "[%s]:%u",
		    ip_text(&endpoint->ip).text, endpoint->port);
	return result;
}

static socklen_t to_socket_address(const struct endpoint *endpoint, union socket_address *address)
{
	memset(address, 0, sizeof(*address));
	if (IN6_IS_ADDR_V4MAPPED(&endpoint->ip)) {
		address->v4.sin_family = AF_INET;
		address->v4.sin_port = htons(endpoint->port);
		memcpy(&address->v4.sin_addr, endpoint->ip.s6_addr + V4_OFFSET,
		       sizeof(address->v4.sin_addr));
		return sizeof(address->v4);
	}
	address->v6.sin6_family = AF_INET6;
	address->v6.sin6_port = htons(endpoint->port);
	address->v6.sin6_addr = endpoint->ip;
	return sizeof(address->v6);
}

bool ip_facing(const struct in6_addr *to, struct in6_addr *own)
{
	union socket_address address;
	const socklen_t size = to_socket_address(&(struct endpoint){ *to, 1 }, &address);
	const int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct endpoint local;

	if (fd < 0)
		return false;
	const bool found = connect(fd, &address.any, size) == 0 && endpoint_of_socket(fd, &local);

	close(fd);
	if (found)
		*own = local.ip;
	return found;
}

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

/* An accepted socket inherits TCP_NODELAY from its listener. */
static int open_socket(int family)
{
	int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd >= 0)
		set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	return fd;
}

static int close_and_fail(int fd)
{
	int cause = errno;

	close(fd);
	errno = cause;
	return -1;
}

int net_bind_datagrams(const struct endpoint *endpoint)
{
	union socket_address address;
	const socklen_t size = to_socket_address(endpoint, &address);
	const int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	return fd >= 0 && bind(fd, &address.any, size) != 0 ? close_and_fail(fd) : fd;
}

void net_send_datagram(const struct endpoint *to, const void *data, size_t size)
{
	union socket_address address;
	const socklen_t address_size = to_socket_address(to, &address);
	const int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return;
	sendto(fd, data, size, 0, &address.any, address_size);
	close(fd);
}

int net_dial(const struct endpoint *endpoint)
{
	union socket_address address;
	socklen_t size = to_socket_address(endpoint, &address);
	int fd = open_socket(address.any.sa_family);

	if (fd >= 0 && connect(fd, &address.any, size) != 0 && errno != EINPROGRESS)
		return close_and_fail(fd);
	return fd;
}

int net_dial_result(int fd)
{
	int result;
	socklen_t size = sizeof(result);

	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &result, &size) == 0 ? result : errno;
}

static int listen_at(const struct endpoint *endpoint)
{
	union socket_address address;
	socklen_t size = to_socket_address(endpoint, &address);
	int fd = open_socket(address.any.sa_family);

	if (fd < 0)
		return -1;
	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	if (address.any.sa_family == AF_INET6)
		set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	if (bind(fd, &address.any, size) != 0 || listen(fd, SOMAXCONN) != 0)
		return close_and_fail(fd);
	return fd;
}

/* Starts at a random port, so that steps which start together do not all walk the same ones. */
static int listen_in_range(struct in6_addr ip, struct port_range range, uint16_t *port)
{
	uint32_t count = range.last - range.first + 1U, start = randombytes_uniform(count);
	struct endpoint bound;
	int fd = -1;

	for (uint32_t i = 0; i < count; i++) {
		fd = listen_at(
			&(struct endpoint){ ip, (uint16_t)(range.first + (start + i) % count) });
		if (fd >= 0 || errno != EADDRINUSE)
			break;
	}
	if (fd < 0)
		return -1;
	if (!endpoint_of_socket(fd, &bound))
		return close_and_fail(fd);
	*port = bound.port;
	return fd;
}

int net_listen(const struct in6_addr *ip, struct port_range range, uint16_t *port,
	       struct dconn_error *error)
{
	int fd = listen_in_range(ip ? *ip : in6addr_any, range, port);

	if (fd < 0 && !ip && errno == EAFNOSUPPORT)
		fd = listen_in_range(ip_of_v4((struct in_addr){ INADDR_ANY }), range, port);
	if (fd >= 0)
		return fd;
	if (range.last)
		error_set(error, "cannot listen on a port from %u to %u: %s", range.first,
			  range.last, strerror(errno));
	else
		error_set(error, "cannot listen: %s", strerror(errno));
	return fd;
}

bool net_is_exhausted(int error)
{
	return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}
