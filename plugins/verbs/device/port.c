#include "port.h"

#include <string.h>

#include "util/text.h"

/* DSCP 26, and able to take ECN marks: the usual lossless class of RoCE, and UCX's default too. */
#define ROCE_TRAFFIC_CLASS 106
#define MOST_ETHERNET_PRIORITY 7

/* A port reports its width and its speed each as one bit. These are the values, from bit 0 up. */
static const uint32_t lanes[] = { 1, 4, 8, 12, 2 };
static const uint32_t lane_megabits[] = { 2500, 5000, 10000, 10312, 14062, 25781, 53125, 106250 };

static uint64_t value_of_bit(const uint32_t *values, size_t count, unsigned bits)
{
	for (size_t i = 0; i < count; i++)
		if (bits == 1U << i)
			return values[i];
	return 1;
}

static uint64_t megabits(const struct port *port)
{
	const struct ibv_port_attr *attributes = &port->attributes;

	if (port->rate_megabits)
		return port->rate_megabits;
	return value_of_bit(lanes, COUNT_OF(lanes), attributes->active_width) *
	       value_of_bit(lane_megabits, COUNT_OF(lane_megabits), attributes->active_speed);
}

struct in6_addr gid_as_ip(const union ibv_gid *gid)
{
	struct in6_addr ip;

	memcpy(&ip, gid->raw, sizeof(ip));
	return ip;
}

/* From 0 to 15. InfiniBand needs no configured address, so it equals the best of RoCE. */
static unsigned gid_merit(const struct ibv_gid_entry *entry, const struct in6_addr *own_ip)
{
	const struct in6_addr ip = gid_as_ip(&entry->gid);
	const bool routable = entry->gid_type == IBV_GID_TYPE_ROCE_V2;
	const bool own = own_ip && memcmp(&ip, own_ip, sizeof(ip)) == 0;

	if (entry->gid_type == IBV_GID_TYPE_IB)
		return 15;
	return (routable ? 8U : 0) | (own ? 4U : 0) | (IN6_IS_ADDR_V4MAPPED(&ip) ? 2U : 0) |
	       (IN6_IS_ADDR_LINKLOCAL(&ip) ? 0 : 1U);
}

uint64_t port_merit(const struct port *port, const struct in6_addr *own_ip)
{
	return megabits(port) << 4 | gid_merit(&port->gid, own_ip);
}

static int default_traffic_class(const struct port *port)
{
	if (port->gid.gid_type != IBV_GID_TYPE_ROCE_V2)
		return 0;
	return port->site_traffic_class == DCONN_AUTO ? ROCE_TRAFFIC_CLASS
						      : port->site_traffic_class;
}

bool port_set_qos(struct port *port, int traffic_class, int service_level,
		  struct dconn_error *error)
{
	if (port->gid.gid_type != IBV_GID_TYPE_IB && service_level > MOST_ETHERNET_PRIORITY)
		return error_set(error, "the service level is %d, but RoCE has only 0 to %d",
				 service_level, MOST_ETHERNET_PRIORITY);
	port->traffic_class = (uint8_t)(traffic_class == DCONN_AUTO ? default_traffic_class(port)
								    : traffic_class);
	port->service_level = (uint8_t)(service_level == DCONN_AUTO ? 0 : service_level);
	return true;
}

bool port_weigh_pkey(struct port *port, uint16_t index, uint16_t pkey)
{
	const bool is_full = pkey > FULL_MEMBER; /* partition 0 is an empty entry */

	if (is_full || index == 0) {
		port->pkey_index = index;
		port->pkey = pkey;
	}
	return is_full;
}
