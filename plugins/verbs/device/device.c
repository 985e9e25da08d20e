#include "device.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "net/device.h"
#include "net/socket.h"
#include "pinning.h"
#include "sysfs.h"
#include "util/text.h"

/* An address handle has 8 bits for the index of a GID. */
#define MOST_GIDS 256

struct search {
	struct device_spec spec; /* an empty name is any */
	const struct in6_addr *own_ip;
	struct device best;
	uint64_t merit;             /* of `best`; 0 while there is none */
	struct dconn_error reasons; /* what was wrong with the others */
};

const char *device_name(const struct device *device)
{
	return ibv_get_device_name(device->context->device);
}

/* False if the table has no such GID. */
static bool weigh_gid(struct search *search, struct device *device, uint32_t index)
{
	struct port *port = &device->port;

	if (ibv_query_gid_ex(device->context, port->number, index, &port->gid, 0) != 0)
		return false;
	const uint64_t merit = port_merit(port, search->own_ip);

	if (merit > search->merit) {
		if (search->best.context && search->best.context != device->context)
			ibv_close_device(search->best.context);
		search->best = *device;
		search->merit = merit;
	}
	return true;
}

static void choose_partition(struct device *device)
{
	struct port *port = &device->port;
	__be16 pkey;

	for (uint16_t index = 0; index < port->attributes.pkey_tbl_len; index++)
		if (ibv_query_pkey(device->context, port->number, index, &pkey) == 0 &&
		    port_weigh_pkey(port, index, be16toh(pkey)))
			return;
}

static bool weigh_port(struct search *search, struct device *device, struct dconn_error *why)
{
	struct port *port = &device->port;
	const struct ibv_port_attr *attributes = &port->attributes;
	const int failure = ibv_query_port(device->context, port->number, &port->attributes);
	bool found = false;

	if (failure)
		return error_set(why, "cannot be queried: %s", strerror(failure));
	if (attributes->state == IBV_PORT_INIT || attributes->state == IBV_PORT_ARMED)
		return error_set(why, "is not active: no subnet manager has set it up");
	if (attributes->state != IBV_PORT_ACTIVE)
		return error_set(why, "is down");
	sysfs_describe_port("/sys", device_name(device), port);
	choose_partition(device);
	if (search->spec.has_gid_index)
		return weigh_gid(search, device, search->spec.gid_index) ||
		       error_set(why, "has no GID at index %u", search->spec.gid_index);
	/* On InfiniBand the first GID is the port's own, and the others are aliases. */
	const int count =
		attributes->link_layer == IBV_LINK_LAYER_ETHERNET ? attributes->gid_tbl_len : 1;

	for (int index = 0; index < count && index < MOST_GIDS; index++)
		found |= weigh_gid(search, device, (uint32_t)index);
	return found || error_set(why, "has no GID");
}

static void add_reason(struct search *search, const char *name, const char *why)
{
	char *text = search->reasons.text;

	text_append(text, sizeof(search->reasons.text), "%s%s %s", text[0] ? ", " : "", name, why);
}

static bool weigh_ports(struct search *search, struct device *device, struct dconn_error *why)
{
	const int failure = ibv_query_device(device->context, &device->attributes);
	const unsigned count = device->attributes.phys_port_cnt;
	char name[DEVICE_TEXT_SIZE];

	if (failure)
		return error_set(why, "cannot be queried: %s", strerror(failure));
	if (device->attributes.max_srq < 1 || device->attributes.max_qp_rd_atom < 1 ||
	    device->attributes.max_qp_init_rd_atom < 1)
		return error_set(why, "lacks shared receive queues or RDMA reads");
	if (search->spec.port > count)
		return error_set(why, "has no port %u", search->spec.port);
	for (unsigned number = 1; number <= count; number++) {
		if (search->spec.port && number != search->spec.port)
			continue;
		device->port.number = (uint8_t)number;
		text_format(name, sizeof(name), "port %u of %s", number, device_name(device));
		if (!weigh_port(search, device, why))
			add_reason(search, name, why->text);
	}
	return true;
}

/* The device stays open if it is the best so far. */
static bool weigh_device(struct search *search, struct ibv_device *candidate,
			 struct dconn_error *why)
{
	/* iWARP has no datagrams, and EFA and usNIC have no reliable queue pairs. */
	if (candidate->transport_type != IBV_TRANSPORT_IB)
		return error_set(why, "is neither InfiniBand nor RoCE");
	struct device device = { .context = ibv_open_device(candidate) };

	if (!device.context)
		return pinning_explain(why, "cannot be opened", errno, PINNED_BY_A_QUEUE);
	const bool usable = weigh_ports(search, &device, why);

	if (search->best.context != device.context)
		ibv_close_device(device.context);
	return usable;
}

static bool search_list(struct search *search, struct ibv_device **list, struct dconn_error *error)
{
	struct dconn_error why, others = { "" };

	for (; list && *list; list++) {
		const char *name = ibv_get_device_name(*list);

		if (search->spec.name[0] && strcasecmp(name, search->spec.name) != 0)
			text_append(others.text, sizeof(others.text), "%s%s",
				    others.text[0] ? ", " : "", name);
		else if (!weigh_device(search, *list, &why))
			add_reason(search, name, why.text);
	}
	if (search->merit)
		return true;
	if (search->reasons.text[0])
		return error_set(error, "%s", search->reasons.text);
	if (others.text[0])
		return error_set(error, "no RDMA device named %s, only %s", search->spec.name,
				 others.text);
	return error_set(error, "no RDMA device on this machine");
}

bool device_open(struct device *device, const struct dconn_host *host, struct dconn_error *error)
{
	struct search search = { 0 };
	struct in6_addr own_ip;

	if (host->device && !device_spec_parse(host->device, &search.spec, error))
		return false;
	if (host->address && ip_parse(host->address, &own_ip))
		search.own_ip = &own_ip;
	/* NULL if the kernel has no RDMA support. */
	struct ibv_device **list = ibv_get_device_list(NULL);
	const bool found = search_list(&search, list, error);

	if (list)
		ibv_free_device_list(list);
	*device = search.best;
	return found &&
	       port_set_qos(&device->port, host->traffic_class, host->service_level, error);
}
