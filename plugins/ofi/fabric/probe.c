#include "probe.h"

#include <errno.h>
#include <sodium.h>
#include <unistd.h>

#include <rdma/fi_cm.h>

/* Room for the data of a connection request or its rejection, on any provider. */
#define CM_DATA_SIZE 256

struct probe {
	int refusal;
	int fd; /* on sockets; else -1 */

	/* On a fabric, a connected endpoint of the provider that ofi_rxm is layered on. */
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_eq *events;
	struct fid_cq *completions;
	struct fid_ep *endpoint;
};

bool probe_is_refusal(int error)
{
	return error == ECONNREFUSED || error == EHOSTUNREACH || error == ENETUNREACH;
}

static int as_refusal(int error)
{
	return probe_is_refusal(error) ? error : 0;
}

static void *copy_of(const void *data, size_t size)
{
	void *copy = malloc(size);

	return copy ? memcpy(copy, data, size) : NULL;
}

/* The hints own their strings and addresses. */
static bool fill_hints(struct fi_info *hints, const struct fi_info *own, const struct address *peer)
{
	const char *layers = own->fabric_attr->prov_name;

	hints->caps = FI_MSG;
	hints->mode = PROVIDER_MODE | FI_RX_CQ_DATA;
	hints->ep_attr->type = FI_EP_MSG;
	hints->domain_attr->mr_mode = PROVIDER_MR_MODE;
	hints->domain_attr->name = strdup(own->domain_attr->name);
	hints->fabric_attr->prov_name = strndup(layers, strcspn(layers, ";"));
	hints->addr_format = own->addr_format;
	hints->src_addr = copy_of(own->src_addr, own->src_addrlen);
	hints->src_addrlen = own->src_addrlen;
	hints->dest_addr = copy_of(peer->name, peer->name_size);
	hints->dest_addrlen = peer->name_size;
	return hints->domain_attr->name && hints->fabric_attr->prov_name && hints->src_addr &&
	       hints->dest_addr;
}

static bool find_route(struct probe *probe, const struct fi_info *own, const struct address *peer)
{
	struct fi_info *hints = libfabric.dupinfo(NULL);
	const bool found = hints && fill_hints(hints, own, peer) &&
			   libfabric.getinfo(LIBRARY_API, NULL, NULL, 0, hints, &probe->info) == 0;

	libfabric.freeinfo(hints);
	return found;
}

/* The request's data are zeros, which ofi_rxm takes for another version of itself, and rejects. */
static bool request_connection(struct probe *probe)
{
	static const uint8_t zeros[32];
	struct fi_eq_attr events = { .wait_obj = FI_WAIT_UNSPEC };
	struct fi_cq_attr completions = { .format = FI_CQ_FORMAT_CONTEXT };

	return libfabric.fabric(probe->info->fabric_attr, &probe->fabric, NULL) == 0 &&
	       fi_eq_open(probe->fabric, &events, &probe->events, NULL) == 0 &&
	       fi_domain(probe->fabric, probe->info, &probe->domain, NULL) == 0 &&
	       fi_cq_open(probe->domain, &completions, &probe->completions, NULL) == 0 &&
	       fi_endpoint(probe->domain, probe->info, &probe->endpoint, NULL) == 0 &&
	       fi_ep_bind(probe->endpoint, &probe->events->fid, 0) == 0 &&
	       fi_ep_bind(probe->endpoint, &probe->completions->fid, FI_TRANSMIT | FI_RECV) == 0 &&
	       fi_enable(probe->endpoint) == 0 &&
	       fi_connect(probe->endpoint, probe->info->dest_addr, zeros, sizeof(zeros)) == 0;
}

/* A listener gives a reason when it rejects. A node with none gives no data, or zeros. */
static int read_rejection(struct probe *probe)
{
	_Alignas(struct fi_eq_cm_entry) uint8_t entry[sizeof(struct fi_eq_cm_entry) + CM_DATA_SIZE];
	uint8_t reason[CM_DATA_SIZE] = { 0 };
	struct fi_eq_err_entry failure = { .err_data = reason, .err_data_size = sizeof(reason) };
	uint32_t event;

	if (fi_eq_read(probe->events, &event, entry, sizeof(entry), 0) != -FI_EAVAIL ||
	    fi_eq_readerr(probe->events, &failure, 0) < 0)
		return 0;
	return sodium_is_zero(failure.err_data, failure.err_data_size) ? failure.err : 0;
}

static bool begin(struct probe *probe, const struct fi_info *own, const struct address *peer)
{
	struct endpoint target;

	if (provider_uses_sockets(own) &&
	    provider_endpoint(own, peer->name, peer->name_size, &target)) {
		probe->fd = net_dial(&target);
		probe->refusal = probe->fd < 0 ? as_refusal(errno) : 0;
		return probe->fd >= 0 || probe->refusal;
	}
	return own->ep_attr->protocol == FI_PROTO_RXM && find_route(probe, own, peer) &&
	       request_connection(probe);
}

struct probe *probe_start(const struct fabric *fabric, const struct address *peer)
{
	struct probe *probe = malloc(sizeof(*probe));

	if (!probe)
		return NULL;
	*probe = (struct probe){ .fd = -1 };
	if (begin(probe, fabric->info, peer))
		return probe;
	probe_stop(probe);
	return NULL;
}

int probe_refusal(struct probe *probe)
{
	if (!probe->refusal)
		probe->refusal = as_refusal(probe->fd >= 0 ? net_dial_result(probe->fd)
							   : read_rejection(probe));
	return probe->refusal;
}

void probe_stop(struct probe *probe)
{
	if (!probe)
		return;
	if (probe->fd >= 0)
		close(probe->fd);
	CLOSE_FID(probe->endpoint);
	CLOSE_FID(probe->completions);
	CLOSE_FID(probe->domain);
	CLOSE_FID(probe->events);
	CLOSE_FID(probe->fabric);
	libfabric.freeinfo(probe->info);
	free(probe);
}
