/* This process's descriptors, and plain sockets to its own ports on the loopback device. */
#ifndef DCONN_TESTS_SOCKETS_H
#define DCONN_TESTS_SOCKETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_LISTENERS 64

struct census {
	unsigned descriptors;
	unsigned keepalives; /* sockets that probe their peer when idle */
	unsigned exposed;    /* listeners on an address other than loopback */
	int connection;      /* one connected socket; -1 for none */
	unsigned listeners;
	uint16_t ports[MAX_LISTENERS];
};

struct census sockets_census(void);
bool sockets_have_ipv6_loopback(void);
/* Listens on a port of 127.0.0.1 that the system picks. */
int sockets_listen(uint16_t *port);
/* Connects to 127.0.0.1. */
int sockets_connect(uint16_t port);
/* Writes what the socket takes at once. The other end may have closed it. */
void sockets_write(int fd, const void *data, size_t size);
/* Whether the other end has closed it. Does not wait. */
bool sockets_is_closed(int fd);

#endif
