#include "address.h"

#include "util/text.h"
#include "util/wire.h"

#define HOP_LIMIT 64

enum {
	AT_FABRIC = 0,
	AT_MTU = 1,
	AT_READS = 2,
	AT_NEEDS_GRH = 3,
	AT_PKEY_AND_LID = 4,
	AT_QP_NUMBER = 8,
	AT_QKEY = 12,
	AT_GID = 16,
};

struct address address_of_port(const struct port *port)
{
	return (struct address){
		.fabric = port->gid.gid_type,
		.mtu = port->attributes.active_mtu,
		.needs_grh = port->gid.gid_type != IBV_GID_TYPE_IB ||
			     (port->attributes.flags & IBV_QPF_GRH_REQUIRED),
		.lid = port->attributes.lid,
		.pkey = port->pkey,
		.gid = port->gid.gid,
	};
}

void address_encode(const struct address *address, uint8_t bytes[ADDRESS_SIZE])
{
	bytes[AT_FABRIC] = (uint8_t)address->fabric;
	bytes[AT_MTU] = (uint8_t)address->mtu;
	bytes[AT_READS] = address->reads;
	bytes[AT_NEEDS_GRH] = address->needs_grh;
	store_u32(bytes + AT_PKEY_AND_LID, (uint32_t)address->pkey << 16 | address->lid);
	store_u32(bytes + AT_QP_NUMBER, address->qp_number);
	store_u32(bytes + AT_QKEY, address->qkey);
	memcpy(bytes + AT_GID, address->gid.raw, sizeof(address->gid.raw));
}

bool address_decode(struct address *address, const uint8_t *bytes, size_t size)
{
	if (size != ADDRESS_SIZE || bytes[AT_FABRIC] > IBV_GID_TYPE_ROCE_V2 ||
	    bytes[AT_MTU] < IBV_MTU_256 || bytes[AT_MTU] > IBV_MTU_4096 || !bytes[AT_READS])
		return false;
	*address = (struct address){
		.fabric = bytes[AT_FABRIC],
		.mtu = bytes[AT_MTU],
		.reads = bytes[AT_READS],
		.needs_grh = bytes[AT_NEEDS_GRH],
		.lid = (uint16_t)load_u32(bytes + AT_PKEY_AND_LID),
		.pkey = (uint16_t)(load_u32(bytes + AT_PKEY_AND_LID) >> 16),
		.qp_number = load_u32(bytes + AT_QP_NUMBER),
		.qkey = load_u32(bytes + AT_QKEY),
	};
	memcpy(address->gid.raw, bytes + AT_GID, sizeof(address->gid.raw));
	return address->qp_number <= NUMBER_MASK && address->qkey <= QKEY_MASK;
}

struct endpoint_text address_text(const struct address *address)
{
	const struct in6_addr ip = gid_as_ip(&address->gid);
	struct endpoint_text lid;

	if (address->fabric != IBV_GID_TYPE_IB)
		return ip_text(&ip);
	text_format(lid.text, sizeof(lid.text), "LID %u", address->lid);
	return lid;
}

/* Two nodes can meet only if this is the same for both. */
static const char *fabric_name(const struct address *address)
{
	const struct in6_addr ip = gid_as_ip(&address->gid);

	if (address->fabric == IBV_GID_TYPE_IB)
		return "InfiniBand";
	if (address->fabric == IBV_GID_TYPE_ROCE_V1)
		return "RoCE v1";
	return IN6_IS_ADDR_V4MAPPED(&ip) ? "RoCE v2 over IPv4" : "RoCE v2 over IPv6";
}

bool address_reaches(const struct address *own, const struct address *peer,
		     struct dconn_error *error)
{
	if (strcmp(fabric_name(own), fabric_name(peer)) != 0)
		return error_set(error, "it is on %s, and this node on %s", fabric_name(peer),
				 fabric_name(own));
	if ((own->pkey ^ peer->pkey) & ~FULL_MEMBER || !((own->pkey | peer->pkey) & FULL_MEMBER))
		return error_set(error, "its P_Key %#06x and this node's %#06x do not match",
				 peer->pkey, own->pkey);
	return true;
}

struct ibv_ah_attr address_path(const struct port *from, const struct address *to)
{
	const bool routed = from->gid.gid.global.subnet_prefix != to->gid.global.subnet_prefix;
	struct ibv_ah_attr path = { .dlid = to->lid,
				    .sl = from->service_level,
				    .port_num = from->number };

	if (routed || to->needs_grh || address_of_port(from).needs_grh) {
		path.is_global = true;
		path.grh.dgid = to->gid;
		path.grh.sgid_index = (uint8_t)from->gid.gid_index;
		path.grh.hop_limit = HOP_LIMIT;
		path.grh.traffic_class = from->traffic_class;
	}
	return path;
}
