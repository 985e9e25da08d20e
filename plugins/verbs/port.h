/* One way onto a fabric: a port of a device, and one of its GIDs. Pure functions. */
#ifndef DCONN_VERBS_PORT_H
#define DCONN_VERBS_PORT_H

#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <stdbool.h>

struct port {
	uint8_t number;
	struct ibv_port_attr attributes;
	struct ibv_gid_entry gid;
};

/*
 * The higher, the better. In order of weight: the link's speed, RoCE v2 before v1, the GID that is
 * `own_ip` (which may be NULL), and IPv4 before global IPv6 before link-local. Never 0.
 */
uint64_t port_merit(const struct port *port, const struct in6_addr *own_ip);

struct in6_addr gid_as_ip(const union ibv_gid *gid);

#endif
