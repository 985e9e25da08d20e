/*
 * The calls that libpmix makes on a client's socket. The dynamic linker prefers a program's own
 * definitions, so these get every library's calls. Those for other descriptors go on to libc.
 */
#undef _FORTIFY_SOURCE /* which would define some of them inline */

#include <dlfcn.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/pmix/compat/connection.h"

struct originals {
	ssize_t (*recv)(int fd, void *data, size_t size, int flags);
	ssize_t (*read)(int fd, void *data, size_t size);
	ssize_t (*writev)(int fd, const struct iovec *parts, int count);
	int (*close)(int fd);
};

static struct originals originals;

static void find_originals(void)
{
	*(void **)&originals.recv = dlsym(RTLD_NEXT, "recv");
	*(void **)&originals.read = dlsym(RTLD_NEXT, "read");
	*(void **)&originals.writev = dlsym(RTLD_NEXT, "writev");
	*(void **)&originals.close = dlsym(RTLD_NEXT, "close");
}

/* At first use, since the libraries' constructors run before the agent's own. */
static const struct originals *libc(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_originals);
	return &originals;
}

/* The C library's headers give the parameters reserved names. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

ssize_t recv(int fd, void *data, size_t size, int flags)
{
	struct connection *connection = connection_find(fd);
	const ssize_t got = libc()->recv(fd, data, size, flags);

	if (connection && got > 0)
		connection_on_received(connection, data, (size_t)got);
	return got;
}

ssize_t read(int fd, void *data, size_t size)
{
	struct connection *connection = connection_find(fd);

	return connection ? connection_read(connection, data, size) : libc()->read(fd, data, size);
}

ssize_t writev(int fd, const struct iovec *parts, int count)
{
	struct connection *connection = connection_find(fd);

	return connection ? connection_write(connection, parts, count)
			  : libc()->writev(fd, parts, count);
}

int close(int fd)
{
	struct connection *connection = connection_find(fd);

	if (connection)
		connection_close(connection);
	return libc()->close(fd);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
