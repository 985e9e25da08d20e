/* IP addresses and listening sockets. Any thread. */
#ifndef DCONN_NET_SOCKET_H
#define DCONN_NET_SOCKET_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

#include <dconn/dconn.h>

/* An IPv4 address is held in its IPv6-mapped form. */
struct endpoint {
	struct in6_addr ip;
	uint16_t port;
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Both 0: any port. */
struct port_range {
	uint16_t first, last;
};

struct endpoint_text {
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

bool ip_parse(const char *text, struct in6_addr *ip);
struct endpoint_text ip_text(const struct in6_addr *ip);
bool ip_is_loopback(const struct in6_addr *ip);

/* False for a family other than IPv4 and IPv6. */
bool endpoint_of(const struct sockaddr *address, struct endpoint *endpoint);
/* The local end of a socket, and the other. */
bool endpoint_of_socket(int fd, struct endpoint *endpoint);
bool endpoint_of_peer(int fd, struct endpoint *endpoint);
struct endpoint_text endpoint_text(const struct endpoint *endpoint);

/* The address from which this machine would reach `to`. Sends nothing. False if it has no route. */
bool ip_facing(const struct in6_addr *to, struct in6_addr *own);

/* A UDP socket at that endpoint, non-blocking and closed on exec. -1 on failure. */
int net_bind_datagrams(const struct endpoint *endpoint);
/* Never blocks, and does not say whether it was sent. */
void net_send_datagram(const struct endpoint *to, const void *data, size_t size);

/* Whether this errno means that descriptors or memory have run out, so a retry would fail too. */
bool net_is_exhausted(int error);

/* The sockets below are TCP, non-blocking, closed on exec, and send without delay. */

/* Starts to connect; the socket turns writable when that ends. -1 and errno on failure. */
int net_dial(const struct endpoint *endpoint);
/* The errno of a connect that has ended; 0 if it succeeded. */
int net_dial_result(int fd);
/* Listens at `ip`, or if that is NULL at every address, on a port of the range. -1 on failure. */
int net_listen(const struct in6_addr *ip, struct port_range range, uint16_t *port,
	       struct dconn_error *error);

#endif
