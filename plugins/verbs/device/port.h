/* One way onto a fabric: a port of a device, and one of its GIDs. Pure functions. */
#ifndef DCONN_VERBS_PORT_H
#define DCONN_VERBS_PORT_H

#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <stdbool.h>

#include <dconn/dconn.h>

/* The bit of a P_Key for full membership. Two nodes that both lack it cannot communicate. */
#define FULL_MEMBER 0x8000

struct port {
	uint8_t number;
	struct ibv_port_attr attributes;
	struct ibv_gid_entry gid;
	uint16_t pkey_index, pkey;
	uint32_t rate_megabits;               /* 0 if only `attributes` tell the speed */
	int site_traffic_class;               /* DCONN_AUTO if the site has set none */
	uint8_t traffic_class, service_level; /* of what we send */
};

/*
 * The higher, the better. In order of weight: the link's speed, RoCE v2 before v1, the GID that is
 * `own_ip` (which may be NULL), and IPv4 before global IPv6 before link-local. Never 0.
 */
uint64_t port_merit(const struct port *port, const struct in6_addr *own_ip);

/* Takes the entries of a port's table in order. True once the first full membership is found. */
bool port_weigh_pkey(struct port *port, uint16_t index, uint16_t pkey);

/* Once the GID is chosen. Either may be DCONN_AUTO. False if the fabric has no such level. */
bool port_set_qos(struct port *port, int traffic_class, int service_level,
		  struct dconn_error *error);

struct in6_addr gid_as_ip(const union ibv_gid *gid);

#endif
