/* The handler table, and the life of a transport. */
#include "transport.h"

#include "devices.h"
#include "util/text.h"

static bool fetch_address(struct dconn_transport *transport, struct dconn_error *error)
{
	const ucs_status_t status = ucp_worker_get_address(
		transport->context.worker, &transport->address, &transport->address_size);

	if (status != UCS_OK)
		return error_set(error, "UCX gives no address: %s", ucs_status_string(status));
	if (transport->address_size > DCONN_MAX_ADDRESS)
		return error_set(error,
				 "UCX's address takes %zu bytes; set UCX_NET_DEVICES to fewer",
				 transport->address_size);
	return true;
}

/* Never drives the worker: the host takes no upcall now, and a peer could begin a handshake. */
static void stop_worker(struct dconn_transport *transport)
{
	ucp_worker_h worker = transport->context.worker;

	if (!worker)
		return;
	links_close(transport);
	if (transport->address)
		ucp_worker_release_address(worker, transport->address);
	context_close(&transport->context);
}

/* Also unwinds a transport that did not open. */
static void transport_close(struct dconn_transport *transport)
{
	progress_stop(transport);
	transport_lock(transport);
	stop_worker(transport);
	transport_unlock(transport);
	links_free(transport);
	inbox_free(transport);
	pthread_mutex_destroy(&transport->lock);
	free(transport);
}

static struct dconn_transport *transport_create(struct dconn_host *host)
{
	struct dconn_transport *transport = calloc(1, sizeof(*transport));

	if (!transport)
		return NULL;
	transport->host = host;
	pthread_mutex_init(&transport->lock, NULL);
	LIST_INIT(&transport->links);
	TAILQ_INIT(&transport->due);
	TAILQ_INIT(&transport->fetching);
	TAILQ_INIT(&transport->arrived);
	return transport;
}

static struct dconn_transport *transport_open(struct dconn_host *host, struct dconn_error *error)
{
	struct dconn_transport *transport = transport_create(host);

	if (!transport) {
		error_set(error, "out of memory");
		return NULL;
	}
	transport_lock(transport);
	const bool opened = context_open(&transport->context, host, error) &&
			    fetch_address(transport, error) && inbox_open(transport, error) &&
			    progress_start(transport, error);

	transport->has_fabric = opened && devices_include_fabric(transport->context.ucp);
	transport_unlock(transport);
	if (opened)
		return transport;
	transport_close(transport);
	return NULL;
}

static const uint8_t *transport_address(const struct dconn_transport *transport, size_t *size)
{
	*size = transport->address_size;
	return (const uint8_t *)transport->address;
}

static uint64_t transport_capabilities(const struct dconn_transport *transport)
{
	return DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS |
	       (transport->has_fabric ? DCONN_CAN_BYPASS_SOCKETS : 0);
}

const struct dconn_backend dconn_backend = {
	.version = DCONN_BACKEND_VERSION,
	.name = "ucx",
	.progress = DCONN_PROGRESS_HARDWARE,
	.connect = DCONN_CONNECT_ONE_SIDED,
	.capabilities = DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS | DCONN_CAN_BYPASS_SOCKETS,
	.open = transport_open,
	.close = transport_close,
	.address = transport_address,
	.dial = link_dial,
	.send = link_send,
	.hang_up = link_hang_up,
	.costs = { .setup_us = 100000, .latency_ns = 6000, .megabytes_per_second = 11000 },
	.capabilities_here = transport_capabilities,
	.expose = window_expose,
	.withdraw = window_withdraw,
	.access = link_access,
};
