#include "knock.h"

#include <errno.h>
#include <sodium.h>
#include <unistd.h>

#include <rdma/fi_cm.h>

/* Room for the data of a connection request or its rejection, on any provider. */
#define CM_DATA_SIZE 256

struct knock {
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

bool knock_is_refusal(int error)
{
	return error == ECONNREFUSED || error == EHOSTUNREACH || error == ENETUNREACH;
}

static int as_refusal(int error)
{
	return knock_is_refusal(error) ? error : 0;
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

static bool find_route(struct knock *knock, const struct fi_info *own, const struct address *peer)
{
	struct fi_info *hints = libfabric.dupinfo(NULL);
	const bool found = hints && fill_hints(hints, own, peer) &&
			   libfabric.getinfo(LIBRARY_API, NULL, NULL, 0, hints, &knock->info) == 0;

	libfabric.freeinfo(hints);
	return found;
}

/* The request's data are zeros, which ofi_rxm takes for another version of itself, and rejects. */
static bool request_connection(struct knock *knock)
{
	static const uint8_t zeros[32];
	struct fi_eq_attr events = { .wait_obj = FI_WAIT_UNSPEC };
	struct fi_cq_attr completions = { .format = FI_CQ_FORMAT_CONTEXT };

	return libfabric.fabric(knock->info->fabric_attr, &knock->fabric, NULL) == 0 &&
	       fi_eq_open(knock->fabric, &events, &knock->events, NULL) == 0 &&
	       fi_domain(knock->fabric, knock->info, &knock->domain, NULL) == 0 &&
	       fi_cq_open(knock->domain, &completions, &knock->completions, NULL) == 0 &&
	       fi_endpoint(knock->domain, knock->info, &knock->endpoint, NULL) == 0 &&
	       fi_ep_bind(knock->endpoint, &knock->events->fid, 0) == 0 &&
	       fi_ep_bind(knock->endpoint, &knock->completions->fid, FI_TRANSMIT | FI_RECV) == 0 &&
	       fi_enable(knock->endpoint) == 0 &&
	       fi_connect(knock->endpoint, knock->info->dest_addr, zeros, sizeof(zeros)) == 0;
}

/* A listener gives a reason when it rejects. A node with none gives no data, or zeros. */
static int read_rejection(struct knock *knock)
{
	_Alignas(struct fi_eq_cm_entry) uint8_t entry[sizeof(struct fi_eq_cm_entry) + CM_DATA_SIZE];
	uint8_t reason[CM_DATA_SIZE] = { 0 };
	struct fi_eq_err_entry failure = { .err_data = reason, .err_data_size = sizeof(reason) };
	uint32_t event;

	if (fi_eq_read(knock->events, &event, entry, sizeof(entry), 0) != -FI_EAVAIL ||
	    fi_eq_readerr(knock->events, &failure, 0) < 0)
		return 0;
	return sodium_is_zero(failure.err_data, failure.err_data_size) ? failure.err : 0;
}

static bool begin(struct knock *knock, const struct fi_info *own, const struct address *peer)
{
	struct endpoint target;

	if (provider_uses_sockets(own) &&
	    provider_endpoint(own, peer->name, peer->name_size, &target)) {
		knock->fd = net_dial(&target);
		knock->refusal = knock->fd < 0 ? as_refusal(errno) : 0;
		return knock->fd >= 0 || knock->refusal;
	}
	return own->ep_attr->protocol == FI_PROTO_RXM && find_route(knock, own, peer) &&
	       request_connection(knock);
}

struct knock *knock_start(const struct fabric *fabric, const struct address *peer)
{
	struct knock *knock = malloc(sizeof(*knock));

	if (!knock)
		return NULL;
	*knock = (struct knock){ .fd = -1 };
	if (begin(knock, fabric->info, peer))
		return knock;
	knock_stop(knock);
	return NULL;
}

int knock_refusal(struct knock *knock)
{
	if (!knock->refusal)
		knock->refusal = as_refusal(knock->fd >= 0 ? net_dial_result(knock->fd)
							   : read_rejection(knock));
	return knock->refusal;
}

void knock_stop(struct knock *knock)
{
	if (!knock)
		return;
	if (knock->fd >= 0)
		close(knock->fd);
	CLOSE_FID(knock->endpoint);
	CLOSE_FID(knock->completions);
	CLOSE_FID(knock->domain);
	CLOSE_FID(knock->events);
	CLOSE_FID(knock->fabric);
	libfabric.freeinfo(knock->info);
	free(knock);
}
