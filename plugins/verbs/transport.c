/* The handler table, and what all links share. */
#include "transport.h"

#include <errno.h>
#include <sys/param.h>

#include "device/pinning.h"
#include "link.h"
#include "progress.h"
#include "util/text.h"
#include "window.h"

#define MOST_READS 16

static const struct pool_shape shapes[POOLS] = {
	{ POOL_RECEIVE, RECEIVE_BUFFERS, PACKET_SIZE, IBV_ACCESS_LOCAL_WRITE },
	{ POOL_SEND, SEND_BUFFERS, PACKET_SIZE, IBV_ACCESS_LOCAL_WRITE },
	{ POOL_CHUNKS, CHUNKS, CHUNK_SIZE, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ },
};

/* What the pools from `first` on will pin. */
static size_t size_of_pools(unsigned first)
{
	size_t size = 0;

	for (unsigned id = first; id < POOLS; id++)
		size += pool_size(&shapes[id]);
	return size;
}

static bool open_queues(struct dconn_transport *transport, struct dconn_error *error)
{
	struct ibv_context *context = transport->device.context;
	struct ibv_srq_init_attr receives = { .attr = { .max_wr = RECEIVE_BUFFERS, .max_sge = 1 } };

	transport->domain = ibv_alloc_pd(context);
	if (transport->domain)
		transport->channel = ibv_create_comp_channel(context);
	/* Twice, because a reclaimed buffer may have a completion left from its last use. */
	if (transport->channel)
		transport->completions =
			ibv_create_cq(context, 2 * MOST_WORK, NULL, transport->channel, 0);
	if (transport->completions)
		transport->receives = ibv_create_srq(transport->domain, &receives);
	return transport->receives ||
	       pinning_explain(error, "cannot make its queues", errno, size_of_pools(0));
}

static bool open_pools(struct dconn_transport *transport, struct dconn_error *error)
{
	for (unsigned id = 0; id < POOLS; id++) {
		const int failure =
			pool_open(&transport->pools[id], transport->domain, &shapes[id]);

		if (failure)
			return pinning_explain(error, "cannot register its buffers", failure,
					       size_of_pools(id));
	}
	return true;
}

static void describe(struct dconn_transport *transport)
{
	const struct ibv_device_attr *limits = &transport->device.attributes;
	const int reads = MIN(limits->max_qp_rd_atom, limits->max_qp_init_rd_atom);

	transport->address = address_of_port(&transport->device.port);
	transport->address.reads = (uint8_t)MIN(reads, MOST_READS);
	transport->address.qp_number = transport->manager.qp->qp_num;
	transport->address.qkey = transport->manager.qkey;
	address_encode(&transport->address, transport->encoded_address);
}

static bool start(struct dconn_transport *transport, struct dconn_error *error)
{
	if (!device_open(&transport->device, transport->host, error) ||
	    !open_queues(transport, error) || !open_pools(transport, error) ||
	    !manager_open(transport, error))
		return false;
	describe(transport);
	return progress_start(transport, error);
}

static void verbs_close(struct dconn_transport *transport)
{
	progress_finish(transport);
	manager_close(&transport->manager);
	while (!LIST_EMPTY(&transport->links))
		link_destroy(LIST_FIRST(&transport->links));
	if (transport->receives)
		ibv_destroy_srq(transport->receives);
	if (transport->completions)
		ibv_destroy_cq(transport->completions);
	if (transport->channel)
		ibv_destroy_comp_channel(transport->channel);
	for (unsigned id = 0; id < POOLS; id++)
		pool_close(&transport->pools[id]);
	if (transport->domain)
		ibv_dealloc_pd(transport->domain);
	if (transport->device.context)
		ibv_close_device(transport->device.context);
	pthread_mutex_destroy(&transport->lock);
	free(transport);
}

static struct dconn_transport *verbs_open(struct dconn_host *host, struct dconn_error *error)
{
	struct dconn_transport *transport = calloc(1, sizeof(*transport));

	if (!transport) {
		error_set(error, "out of memory");
		return NULL;
	}
	transport->host = host;
	pthread_mutex_init(&transport->lock, NULL);
	TAILQ_INIT(&transport->due);
	if (start(transport, error))
		return transport;
	verbs_close(transport);
	return NULL;
}

static const uint8_t *verbs_address(const struct dconn_transport *transport, size_t *size)
{
	*size = sizeof(transport->encoded_address);
	return transport->encoded_address;
}

const struct dconn_backend dconn_backend = {
	.version = DCONN_BACKEND_VERSION,
	.name = "verbs",
	.progress = DCONN_PROGRESS_HARDWARE,
	.connect = DCONN_CONNECT_TWO_SIDED,
	.capabilities =
		DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS | DCONN_CAN_REVOKE | DCONN_CAN_BYPASS_SOCKETS,
	.open = verbs_open,
	.close = verbs_close,
	.address = verbs_address,
	.dial = verbs_dial,
	.send = verbs_send,
	.hang_up = verbs_hang_up,
	.costs = { .setup_us = 10000, .latency_ns = 5000, .megabytes_per_second = 6000 },
	.expose = verbs_expose,
	.withdraw = verbs_withdraw,
	.access = verbs_access,
};
