/* Where a node listens, and the path to it. Pure functions. */
#ifndef DCONN_VERBS_ADDRESS_H
#define DCONN_VERBS_ADDRESS_H

#include <dconn/dconn.h>

#include "net/socket.h"
#include "port.h"

#define ADDRESS_SIZE 32
/* Queue pair numbers and packet sequence numbers have 24 bits. */
#define NUMBER_MASK UINT32_C(0xffffff)
/* The sender's device replaces a Q_Key whose top bit is set. */
#define QKEY_MASK UINT32_C(0x7fffffff)

struct address {
	enum ibv_gid_type fabric;
	enum ibv_mtu mtu;
	uint8_t reads; /* how many RDMA reads its device can have under way, in either role */
	bool needs_grh;
	uint16_t lid, pkey;
	union ibv_gid gid;
	uint32_t qp_number, qkey; /* of its connection manager */
};

/* Leaves `reads`, `qp_number` and `qkey` 0. */
struct address address_of_port(const struct port *port);
void address_encode(const struct address *address, uint8_t bytes[ADDRESS_SIZE]);
bool address_decode(struct address *address, const uint8_t *bytes, size_t size);
/* For the user: an IP address, or on InfiniBand a LID. */
struct endpoint_text address_text(const struct address *address);

/* False if the two are on fabrics, or in partitions, that cannot meet. */
bool address_reaches(const struct address *own, const struct address *peer,
		     struct dconn_error *error);
struct ibv_ah_attr address_path(const struct port *from, const struct address *to);

#endif
