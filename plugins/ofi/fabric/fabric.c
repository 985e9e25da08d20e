#include "fabric.h"

#include <sodium.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/text.h"

/* Tries at binding. Another process may take a port between our check and the provider's bind. */
#define PORT_ATTEMPTS 16
#define COMPLETION_QUEUE_SIZE 4096

static int open_queue(struct fabric *fabric, enum fi_wait_obj wait)
{
	struct fi_cq_attr attributes = { .size = COMPLETION_QUEUE_SIZE,
					 .format = FI_CQ_FORMAT_MSG,
					 .wait_obj = wait };
	struct fid_cq *queue;
	const int result = fi_cq_open(fabric->domain, &attributes, &queue, NULL);

	fabric->completions = result ? NULL : queue;
	return result;
}

/* With a wait descriptor if the provider gives one. */
static int open_completions(struct fabric *fabric)
{
	if (!provider_must_be_polled(fabric->info) && open_queue(fabric, FI_WAIT_FD) == 0) {
		if (fi_control(&fabric->completions->fid, FI_GETWAIT, &fabric->wait_fd) == 0)
			return 0;
		CLOSE_FID(fabric->completions);
	}
	fabric->wait_fd = -1;
	return open_queue(fabric, FI_WAIT_NONE);
}

/* opx can be built for one type of address vector, which it then names. */
static int open_domain(struct fabric *fabric, uint32_t nodes)
{
	const enum fi_av_type type = fabric->info->domain_attr->av_type;
	struct fi_av_attr table = { .type = type == FI_AV_UNSPEC ? FI_AV_TABLE : type,
				    .count = nodes };
	int result = libfabric.fabric(fabric->info->fabric_attr, &fabric->fabric, NULL);

	if (!result)
		result = fi_domain(fabric->fabric, fabric->info, &fabric->domain, NULL);
	if (!result)
		result = open_completions(fabric);
	return result ? result : fi_av_open(fabric->domain, &table, &fabric->addresses, NULL);
}

static int open_endpoint(struct fabric *fabric)
{
	struct fid_ep *endpoint;
	int result = fi_endpoint(fabric->domain, fabric->info, &endpoint, NULL);

	if (result)
		return result;
	fabric->endpoint = endpoint;
	result = fi_ep_bind(endpoint, &fabric->addresses->fid, 0);
	if (!result)
		result = fi_ep_bind(endpoint, &fabric->completions->fid, FI_TRANSMIT | FI_RECV);
	if (!result)
		result = fi_enable(endpoint);
	if (result)
		fabric_stop(fabric);
	return result;
}

static bool explain(const struct fabric *fabric, int result, struct dconn_error *error)
{
	return error_set(error, "libfabric's %s does not start on %s: %s",
			 fabric->info->fabric_attr->prov_name, fabric->info->domain_attr->name,
			 fabric_memory_failure(fabric, result).text);
}

/* A provider takes a range of ports only from the environment, so we give it one that is free. */
static bool pick_port(struct fi_info *info, const struct dconn_host *host,
		      struct dconn_error *error)
{
	const struct port_range range = { host->first_port, host->last_port };
	struct endpoint own;
	uint16_t port;

	provider_endpoint(info, info->src_addr, info->src_addrlen, &own);
	const int fd = net_listen(&own.ip, range, &port, error);

	if (fd < 0)
		return false;
	close(fd);
	provider_set_port(info, port);
	return true;
}

static bool start(struct fabric *fabric, const struct dconn_host *host, struct dconn_error *error)
{
	const bool has_range = host->first_port && provider_uses_sockets(fabric->info);
	int result = -FI_EADDRINUSE;

	for (unsigned i = 0; i < PORT_ATTEMPTS && result == -FI_EADDRINUSE; i++) {
		if (has_range && !pick_port(fabric->info, host, error))
			return false;
		result = open_endpoint(fabric);
	}
	return !result || explain(fabric, result, error);
}

bool fabric_open(struct fabric *fabric, const struct fi_info *offer, const struct dconn_host *host,
		 struct dconn_error *error)
{
	fabric->info = libfabric.dupinfo(offer);
	if (!fabric->info)
		return error_set(error, "out of memory");
	fabric->keeps_order = provider_keeps_order(fabric->info);
	const int result = open_domain(fabric, host->nodes);

	return result ? explain(fabric, result, error) : start(fabric, host, error);
}

void fabric_stop(struct fabric *fabric)
{
	CLOSE_FID(fabric->endpoint);
	fabric->endpoint = NULL;
}

void fabric_close(struct fabric *fabric)
{
	CLOSE_FID(fabric->addresses);
	CLOSE_FID(fabric->completions);
	CLOSE_FID(fabric->domain);
	CLOSE_FID(fabric->fabric);
	if (fabric->info)
		libfabric.freeinfo(fabric->info);
}

/* Memory. */

static bool demands(const struct fabric *fabric, int mr_mode)
{
	return (fabric->info->domain_attr->mr_mode & mr_mode) != 0;
}

/* A random key, unless the provider chooses. Only the key keeps other users from the memory. */
static uint64_t draw_key(const struct fabric *fabric)
{
	const size_t size = fabric->info->domain_attr->mr_key_size;
	uint64_t key = 0;

	if (!demands(fabric, FI_MR_PROV_KEY))
		randombytes_buf(&key, sizeof(key));
	return size && size < sizeof(key) ? key >> (8 * (sizeof(key) - size)) : key;
}

static int attach(struct fabric *fabric, struct fid_mr *region)
{
	const int result = fi_mr_bind(region, &fabric->endpoint->fid, 0);

	return result ? result : fi_mr_enable(region);
}

int fabric_register(struct fabric *fabric, void *base, size_t size, uint64_t access,
		    struct fid_mr **region)
{
	struct fid_mr *made;
	int result;

	*region = NULL;
	if (!(access & (FI_REMOTE_READ | FI_REMOTE_WRITE)) && !demands(fabric, FI_MR_LOCAL))
		return 0;
	result = fi_mr_reg(fabric->domain, base, size, access, 0, draw_key(fabric), 0, &made, NULL);
	if (result)
		return result;
	if (demands(fabric, FI_MR_ENDPOINT))
		result = attach(fabric, made);
	if (result)
		CLOSE_FID(made);
	else
		*region = made;
	return result;
}

void *fabric_descriptor(struct fid_mr *region)
{
	return region ? fi_mr_desc(region) : NULL;
}

struct place fabric_place(const struct fabric *fabric, struct fid_mr *region, const void *base)
{
	return (struct place){ demands(fabric, FI_MR_VIRT_ADDR) ? (uintptr_t)base : 0,
			       fi_mr_key(region) };
}

struct dconn_error fabric_memory_failure(const struct fabric *fabric, int result)
{
	struct dconn_error why;
	struct rlimit limit;

	error_set(&why, "%s", libfabric.strerror(-result));
	if (result == -FI_ENOMEM && !provider_uses_sockets(fabric->info) &&
	    getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		text_append(why.text, sizeof(why.text), " (ulimit -l is %ju KiB)",
			    (uintmax_t)limit.rlim_cur >> 10);
	return why;
}
