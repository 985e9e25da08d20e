#include "stand_in.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <rdma/fi_rma.h>

#include "../../../plugins/ofi/fabric/fabric.h"
#include "util/macros.h"

#define REQUIRE(condition)                                                       \
	do {                                                                     \
		if (!(condition)) {                                              \
			fprintf(stderr, "the provider needs: %s\n", #condition); \
			abort();                                                 \
		}                                                                \
	} while (0)

/* A key of our making holds its region's address in these bits, and a serial number above. */
#define ADDRESS_BITS 48

struct provider {
	const char *name, *domain;
	uint64_t mode;
	int mr_mode;
	enum fi_av_type av_type;
	bool refuses_wait; /* the others accept the request, and then give no descriptor */
	bool is_broken;
};

static const struct provider providers[] = {
	{ "efa", "efa_0-rdm", .av_type = FI_AV_TABLE, .refuses_wait = true,
	  .mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY },
	{ "opx", "hfi1_0", .mode = FI_ASYNC_IOV | FI_CONTEXT2, .av_type = FI_AV_MAP },
	{ "psm2", "psm2", .mode = FI_CONTEXT },
	{ "cxi", "cxi0", .is_broken = true },
	{ .name = "psm3", .domain = "eth0" },
	{ .name = "ucx", .domain = "ucx" },
};

struct stand_in stand_in;

/* Written only while a backend opens, which those of one process do in turn. */
static struct library real;
static struct fi_info *tcp;
static const struct provider *current;

/* The tables of the real provider's objects, and our copies. Each is filled in once. */
static struct fi_ops_fabric real_fabric, our_fabric;
static struct fi_ops_domain real_domain, our_domain;
static struct fi_ops_cq real_queue, our_queue;
static struct fi_ops our_queue_fid;
static struct fi_ops_mr real_memory, our_memory;
static struct fi_ops_rma real_rma, our_rma;

static const struct provider *find(const char *name)
{
	const struct provider *provider = providers;

	while (strcmp(provider->name, name) != 0)
		REQUIRE(++provider < providers + COUNT_OF(providers));
	return provider;
}

/* Operations. */

static bool is_on_this_stack(const void *pointer)
{
	pthread_attr_t attributes;
	void *stack;
	size_t size;

	REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0);
	pthread_attr_getstack(&attributes, &stack, &size);
	pthread_attr_destroy(&attributes);
	return (uintptr_t)pointer - (uintptr_t)stack < size;
}

/* Returns the target as the real provider takes it: by its offset in the region. */
static struct fi_rma_iov check_transfer(const struct fid_ep *endpoint,
					const struct fi_msg_rma *message)
{
	const struct provider *provider = endpoint->fid.context;
	struct fi_rma_iov target = *message->rma_iov;

	if (provider->mode & FI_ASYNC_IOV)
		REQUIRE(!is_on_this_stack(message->msg_iov) && !is_on_this_stack(message->desc) &&
			!is_on_this_stack(message->rma_iov));
	if (provider->mode & FI_CONTEXT2)
		memset(message->context, 0xa5, sizeof(struct fi_context2));
	if (provider->mr_mode & FI_MR_LOCAL)
		REQUIRE(message->desc[0]);
	if (provider->mr_mode & FI_MR_VIRT_ADDR)
		target.addr -= target.key & ((UINT64_C(1) << ADDRESS_BITS) - 1);
	return target;
}

static ssize_t read_remote(struct fid_ep *endpoint, const struct fi_msg_rma *message,
			   uint64_t flags)
{
	const struct fi_rma_iov target = check_transfer(endpoint, message);
	struct fi_msg_rma copy = *message;

	copy.rma_iov = &target;
	return real_rma.readmsg(endpoint, &copy, flags);
}

static ssize_t write_remote(struct fid_ep *endpoint, const struct fi_msg_rma *message,
			    uint64_t flags)
{
	const struct fi_rma_iov target = check_transfer(endpoint, message);
	struct fi_msg_rma copy = *message;

	copy.rma_iov = &target;
	return real_rma.writemsg(endpoint, &copy, flags);
}

static int register_memory(struct fid *domain, const void *base, size_t size, uint64_t access,
			   uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **region,
			   void *context)
{
	static atomic_uint_fast64_t serial;
	const struct provider *provider = domain->context;

	if (provider->mr_mode & FI_MR_PROV_KEY)
		key = ++serial << ADDRESS_BITS | (uintptr_t)base;
	return real_memory.reg(domain, base, size, access, offset, key, flags, region, context);
}

static ssize_t read_completions(struct fid_cq *queue, void *entries, size_t count)
{
	stand_in.polls++;
	return real_queue.read(queue, entries, count);
}

static int refuse_control(struct fid *object, int command, void *argument)
{
	return -FI_ENOSYS;
}

/* Objects. */

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes,
		      struct fid_cq **queue, void *context)
{
	struct fi_cq_attr polled = *attributes;

	if (current->refuses_wait && attributes->wait_obj != FI_WAIT_NONE)
		return -FI_ENOSYS;
	polled.wait_obj = FI_WAIT_NONE;
	REQUIRE(real_domain.cq_open(domain, &polled, queue, context) == 0);
	if (!our_queue.size) {
		our_queue = real_queue = *(*queue)->ops;
		our_queue.read = read_completions;
		our_queue_fid = *(*queue)->fid.ops;
		our_queue_fid.control = refuse_control;
	}
	(*queue)->ops = &our_queue;
	(*queue)->fid.ops = &our_queue_fid;
	return 0;
}

static int open_addresses(struct fid_domain *domain, struct fi_av_attr *attributes,
			  struct fid_av **addresses, void *context)
{
	REQUIRE(!current->av_type || attributes->type == current->av_type);
	return real_domain.av_open(domain, attributes, addresses, context);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *offer, struct fid_ep **endpoint,
			 void *context)
{
	if (current->is_broken)
		return -FI_EACCES;
	stand_in.makes_files = (offer->caps | offer->rx_attr->caps) & FI_LOCAL_COMM;
	REQUIRE(real_domain.endpoint(domain, tcp, endpoint, (void *)current) == 0);
	if (!our_rma.size) {
		our_rma = real_rma = *(*endpoint)->rma;
		our_rma.readmsg = read_remote;
		our_rma.writemsg = write_remote;
	}
	(*endpoint)->rma = &our_rma;
	stand_in.opened = current->name;
	return 0;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *offer, struct fid_domain **domain,
		       void *context)
{
	REQUIRE(real_fabric.domain(fabric, tcp, domain, (void *)current) == 0);
	if (!our_domain.size) {
		our_domain = real_domain = *(*domain)->ops;
		our_domain.cq_open = open_queue;
		our_domain.av_open = open_addresses;
		our_domain.endpoint = open_endpoint;
		our_memory = real_memory = *(*domain)->mr;
		our_memory.reg = register_memory;
	}
	(*domain)->mr = &our_memory;
	(*domain)->ops = &our_domain;
	return 0;
}

static int open_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
	current = find(attributes->prov_name);
	REQUIRE(signal(SIGTERM, _exit) != SIG_ERR); /* as opx does */
	REQUIRE(real.fabric(tcp->fabric_attr, fabric, context) == 0);
	if (!our_fabric.size) {
		our_fabric = real_fabric = *(*fabric)->ops;
		our_fabric.domain = open_domain;
		our_fabric.trywait = NULL; /* as in opx */
	}
	(*fabric)->ops = &our_fabric;
	return 0;
}

/* Offers. */

static void rename_to(char **name, const char *text)
{
	free(*name);
	*name = strdup(text);
}

/* Its names are no socket addresses, as far as the backend can tell. */
static struct fi_info *offer_of(const struct provider *provider)
{
	struct fi_info *offer = real.dupinfo(tcp);

	rename_to(&offer->fabric_attr->prov_name, provider->name);
	rename_to(&offer->domain_attr->name, provider->domain);
	offer->addr_format = FI_ADDR_EFA;
	offer->rx_attr->caps |= FI_LOCAL_COMM;
	offer->mode = provider->mode;
	offer->domain_attr->mr_mode = provider->mr_mode;
	offer->domain_attr->av_type = provider->av_type;
	offer->ep_attr->protocol = FI_PROTO_UNSPEC;
	return offer;
}

static void find_tcp(uint32_t version, const struct fi_info *hints)
{
	struct fi_info *narrowed = real.dupinfo(hints);

	narrowed->domain_attr->mr_mode = 0;
	narrowed->fabric_attr->prov_name = strdup("tcp");
	REQUIRE(real.getinfo(version, "127.0.0.1", NULL, FI_SOURCE, narrowed, &tcp) == 0);
	real.freeinfo(narrowed);
}

static int list_offers(uint32_t version, const char *node, const char *service, uint64_t flags,
		       const struct fi_info *hints, struct fi_info **offers)
{
	struct fi_info **end = offers;

	if (!tcp)
		find_tcp(version, hints);
	*offers = NULL;
	for (const char *const *name = stand_in.offers; *name; name++) {
		const struct provider *provider = find(*name);

		if (!(provider->mode & ~hints->mode) &&
		    !(provider->mr_mode & ~hints->domain_attr->mr_mode)) {
			*end = offer_of(provider);
			end = &(*end)->next;
		}
	}
	return *offers ? 0 : -FI_ENODATA;
}

/* The linker sends the backend's call of library_load() to the second. */
bool load_real(struct dconn_error *error) __asm__("__real_library_load");
bool load_stand_ins(struct dconn_error *error) __asm__("__wrap_library_load");

bool load_stand_ins(struct dconn_error *error)
{
	if (!load_real(error))
		return false;
	if (!real.getinfo) {
		real = libfabric;
		libfabric.getinfo = list_offers;
		libfabric.fabric = open_fabric;
	}
	return true;
}
