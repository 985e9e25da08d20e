/* One way onto a fabric: a port of a device, and one of its GIDs. Pure functions. */
#ifndef DCONN_VERBS_PORT_H
#define DCONN_VERBS_PORT_H

#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <stdbool.h>

/* In a P_Key, beside the number of its partition. Two members without it cannot meet. */
#define FULL_MEMBER 0x8000

struct port {
	uint8_t number;
	struct ibv_port_attr attributes;
	struct ibv_gid_entry gid;
	uint16_t pkey_index, pkey;
};

/*
 * The higher, the better. In order of weight: the link's speed, RoCE v2 before v1, the GID that is
 * `own_ip` (which may be NULL), and IPv4 before global IPv6 before link-local. Never 0.
 */
uint64_t port_merit(const struct port *port, const struct in6_addr *own_ip);

/* Takes the entries of a port's table in order. True once the first full membership is found. */
bool port_weigh_pkey(struct port *port, uint16_t index, uint16_t pkey);

struct in6_addr gid_as_ip(const union ibv_gid *gid);

#endif
