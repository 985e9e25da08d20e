/*
 * A node's endpoint data: its port and its IP addresses, best first. No name is ever resolved, so
 * it does not matter what a node is called, or what its name stands for on another node.
 */
#ifndef DCONN_TCP_ADDRESS_H
#define DCONN_TCP_ADDRESS_H

#include <dconn/backend.h>

#include "net/socket.h"

#define TCP_MAX_IPS 16

/* As it is sent, less the unused addresses. */
struct tcp_address {
	uint16_t port; /* big-endian */
	uint8_t count;
	uint8_t zero;
	struct in6_addr ips[TCP_MAX_IPS];
};

/* Fills in the addresses of this node: at least one. */
bool tcp_address_gather(struct tcp_address *address, const struct dconn_host *host,
			struct dconn_error *error);
size_t tcp_address_size(const struct tcp_address *address);
/* Reads a peer's endpoint data, and keeps the addresses worth a try from `own`: at least one. */
bool tcp_address_read(struct tcp_address *address, const uint8_t *bytes, size_t size,
		      const struct tcp_address *own);

#endif
