#include "provider.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "net/device.h"
#include "util/text.h"

/*
 * What makes one offer, an fi_info from fi_getinfo(), better than another. Least important first.
 */
enum merit {
	MERIT_USABLE = 1 << 0,
	MERIT_ROUTABLE = 1 << 1,  /* its address is neither loopback nor link-local */
	MERIT_PREFERRED = 1 << 2, /* its address is the host's */
	MERIT_KNOWN = 1 << 3,     /* we know whether it opens sockets */
	MERIT_FABRIC = 1 << 4,
};

/* A provider's name lists its layers, as in "tcp;ofi_rxm". */
static bool has_layer(const struct fi_info *info, const char *layer)
{
	char name[64], *rest = name;

	text_format(name, sizeof(name), "%s", info->fabric_attr->prov_name);
	while (rest)
		if (strcasecmp(strsep(&rest, ";"), layer) == 0)
			return true;
	return false;
}

bool provider_uses_sockets(const struct fi_info *info)
{
	return has_layer(info, "tcp") || has_layer(info, "net");
}

static bool is_rdma_device(const char *name)
{
	char path[PATH_MAX];

	text_format(path, sizeof(path), "/sys/class/infiniband/%s", name);
	return name[0] && access(path, F_OK) == 0;
}

/* Not ucx, which opens UCX's TCP port. psm3 runs on sockets wherever it has no RDMA device. */
bool provider_is_fabric(const struct fi_info *info)
{
	static const char *const fabrics[] = { "verbs", "efa", "opx", "cxi", "psm2", "gni" };

	for (size_t i = 0; i < COUNT_OF(fabrics); i++)
		if (has_layer(info, fabrics[i]))
			return true;
	return has_layer(info, "psm3") && is_rdma_device(info->domain_attr->name);
}

/*
 * efa refuses a wait descriptor before libfabric 2.5, and since then its fi_trywait() does not ask
 * the device for an event. opx accepts the request, and has neither descriptor nor fi_trywait().
 */
bool provider_must_be_polled(const struct fi_info *info)
{
	return has_layer(info, "efa") || has_layer(info, "opx");
}

bool provider_keeps_order(const struct fi_info *info)
{
	return provider_uses_sockets(info) || has_layer(info, "ofi_rxm");
}

/* ofi_rxd retransmits only while it is polled, and sockets has a thread that spins. */
static bool is_unfit(const struct fi_info *info)
{
	return has_layer(info, "ofi_rxd") || has_layer(info, "sockets");
}

bool provider_endpoint(const struct fi_info *info, const void *name, size_t size,
		       struct endpoint *endpoint)
{
	const uint32_t format = info->addr_format;
	union socket_address address = { 0 };

	if ((format != FI_SOCKADDR && format != FI_SOCKADDR_IN && format != FI_SOCKADDR_IN6) ||
	    !name || size > sizeof(address))
		return false;
	memcpy(&address, name, size);
	return endpoint_of(&address.any, endpoint);
}

void provider_set_port(struct fi_info *info, uint16_t port)
{
	struct sockaddr *address = info->src_addr;

	if (address->sa_family == AF_INET)
		((struct sockaddr_in *)info->src_addr)->sin_port = htons(port);
	else
		((struct sockaddr_in6 *)info->src_addr)->sin6_port = htons(port);
}

static unsigned merit_of_address(const struct in6_addr *ip, const struct dconn_host *host)
{
	struct in6_addr preferred;

	if (host->address && ip_parse(host->address, &preferred) &&
	    IN6_ARE_ADDR_EQUAL(ip, &preferred))
		return MERIT_PREFERRED;
	return ip_is_loopback(ip) || IN6_IS_ADDR_LINKLOCAL(ip) ? 0 : MERIT_ROUTABLE;
}

/* efa calls the domain of a device NAME-rdm. */
static bool is_on_device(const struct fi_info *info, const char *device)
{
	const char *domain = info->domain_attr->name;
	const size_t length = strlen(device);

	return strncasecmp(domain, device, length) == 0 &&
	       (!domain[length] || strcmp(domain + length, "-rdm") == 0);
}

/* A set of enum merit; 0 if it will not do. `device` may be NULL. */
static unsigned merit_of(const struct fi_info *info, const struct dconn_host *host,
			 const char *device)
{
	struct endpoint own;
	const bool has_ip = provider_endpoint(info, info->src_addr, info->src_addrlen, &own);
	const unsigned merit = MERIT_USABLE | (has_ip ? merit_of_address(&own.ip, host) : 0);

	if (is_unfit(info) || (device && !is_on_device(info, device)))
		return 0;
	if (provider_is_fabric(info))
		return merit | MERIT_KNOWN | MERIT_FABRIC;
	if (host->fabric_only)
		return 0;
	if (!provider_uses_sockets(info))
		return host->address_only && !device ? 0 : merit;
	if (device || !has_ip)
		return 0;
	/* It is all that is offered while the node's link is down, and no peer could reach it. */
	if (host->address && !host->loopback_only && ip_is_loopback(&own.ip))
		return 0;
	if (host->loopback_only ? !ip_is_loopback(&own.ip)
				: host->address_only && !(merit & MERIT_PREFERRED))
		return 0;
	return merit | MERIT_KNOWN;
}

/*
 * Whether `offer` would only repeat `chosen`. A TCP provider that has failed gets no second try at
 * a worse address, where it might start and not be reached.
 */
static bool repeats(const struct fi_info *offer, const struct fi_info *chosen)
{
	return strcmp(offer->fabric_attr->prov_name, chosen->fabric_attr->prov_name) == 0 &&
	       (provider_uses_sockets(offer) ||
		strcmp(offer->domain_attr->name, chosen->domain_attr->name) == 0);
}

static bool is_new(const struct fi_info *offer, const struct fi_info *chosen)
{
	while (chosen && !repeats(offer, chosen))
		chosen = chosen->next;
	return !chosen;
}

/* The best offer that repeats none in the list `chosen`. Among equals, libfabric's order holds. */
static const struct fi_info *best_of(const struct fi_info *offers, const struct fi_info *chosen,
				     const struct dconn_host *host, const char *device)
{
	const struct fi_info *best = NULL;
	unsigned best_merit = 0;

	for (const struct fi_info *offer = offers; offer; offer = offer->next) {
		const unsigned merit = is_new(offer, chosen) ? merit_of(offer, host, device) : 0;

		if (merit > best_merit) {
			best = offer;
			best_merit = merit;
		}
	}
	return best;
}

/* NULL if there are none. */
static struct fi_info *list_offers(void)
{
	struct fi_info *hints = libfabric.dupinfo(NULL), *offers = NULL;

	if (!hints)
		return NULL;
	hints->caps = FI_MSG | FI_RMA | FI_LOCAL_COMM | FI_REMOTE_COMM;
	hints->mode = PROVIDER_MODE;
	hints->ep_attr->type = FI_EP_RDM;
	hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
	hints->domain_attr->mr_mode = PROVIDER_MR_MODE;
	hints->domain_attr->threading = FI_THREAD_DOMAIN;
	hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
	hints->domain_attr->data_progress = FI_PROGRESS_MANUAL; /* no thread of the provider's */
	if (libfabric.getinfo(LIBRARY_API, NULL, NULL, 0, hints, &offers) != 0)
		offers = NULL;
	libfabric.freeinfo(hints);
	return offers;
}

static void explain_lack(const struct dconn_host *host, struct dconn_error *error)
{
	const char *wanted = getenv("FI_PROVIDER");

	error_set(error, "libfabric has no usable provider%s%s%s%s%s",
		  host->fabric_only ? " but sockets" : "",
		  host->device ? " for the RDMA device " : "", host->device ? host->device : "",
		  wanted ? " with FI_PROVIDER=" : "", wanted ? wanted : "");
}

/*
 * For FI_LOCAL_COMM, efa and opx make files in /dev/shm, which a killed agent would leave behind.
 * efa reaches its own machine without them. opx keeps them where all nodes are this machine.
 */
static struct fi_info *copy_offer(const struct fi_info *offer, const struct dconn_host *host)
{
	struct fi_info *copy = libfabric.dupinfo(offer);

	if (copy && (has_layer(copy, "efa") || (has_layer(copy, "opx") && !host->loopback_only))) {
		copy->caps &= ~FI_LOCAL_COMM;
		copy->tx_attr->caps &= ~FI_LOCAL_COMM;
		copy->rx_attr->caps &= ~FI_LOCAL_COMM;
	}
	return copy;
}

struct fi_info *provider_list(const struct dconn_host *host, struct dconn_error *error)
{
	struct fi_info *chosen = NULL, **end = &chosen;
	const struct fi_info *best;
	struct device_spec spec;

	if (!library_load(error) ||
	    (host->device && !device_spec_parse(host->device, &spec, error)))
		return NULL;
	struct fi_info *offers = list_offers();

	while ((best = best_of(offers, chosen, host, host->device ? spec.name : NULL)) &&
	       (*end = copy_offer(best, host)))
		end = &(*end)->next;
	if (!chosen && best)
		error_set(error, "out of memory");
	else if (!chosen)
		explain_lack(host, error);
	libfabric.freeinfo(offers);
	return chosen;
}
