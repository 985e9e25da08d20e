/* The handler table, and the life of a transport. */
#include "transport.h"

#include "util/text.h"

/* Also unwinds a transport that did not open. */
static void transport_close(struct dconn_transport *transport)
{
	progress_stop(transport);
	transfers_drain(transport);
	fabric_stop(&transport->fabric);
	links_free(transport);
	slots_free(&transport->slots);
	fabric_close(&transport->fabric);
	writer_free(&transport->own_writer);
	pthread_mutex_destroy(&transport->lock);
	free(transport);
}

static bool start(struct dconn_transport *transport, struct dconn_error *error)
{
	if (!fabric_open(&transport->fabric, transport->host, error) ||
	    !address_create(&transport->own, &transport->fabric, &transport->own_writer, error))
		return false;
	transport->own_bytes = writer_bytes(&transport->own_writer);
	return inbox_open(transport, error) && progress_start(transport, error);
}

static struct dconn_transport *transport_open(struct dconn_host *host, struct dconn_error *error)
{
	struct dconn_transport *transport = calloc(1, sizeof(*transport));

	if (!transport) {
		error_set(error, "out of memory");
		return NULL;
	}
	transport->host = host;
	pthread_mutex_init(&transport->lock, NULL);
	STAILQ_INIT(&transport->arrived);
	TAILQ_INIT(&transport->due);
	TAILQ_INIT(&transport->stalled);
	if (start(transport, error))
		return transport;
	transport_close(transport);
	return NULL;
}

static const uint8_t *transport_address(const struct dconn_transport *transport, size_t *size)
{
	*size = transport->own_bytes.size;
	return transport->own_bytes.data;
}

static uint64_t transport_capabilities(const struct dconn_transport *transport)
{
	return DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS |
	       (provider_uses_sockets(transport->fabric.info) ? 0 : DCONN_CAN_BYPASS_SOCKETS);
}

const struct dconn_backend dconn_backend = {
	.version = DCONN_BACKEND_VERSION,
	.name = "ofi",
	.progress = DCONN_PROGRESS_HARDWARE,
	.connect = DCONN_CONNECT_ONE_SIDED,
	.capabilities = DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS | DCONN_CAN_BYPASS_SOCKETS,
	.open = transport_open,
	.close = transport_close,
	.address = transport_address,
	.dial = link_dial,
	.send = link_send,
	.hang_up = link_hang_up,
	.costs = { .setup_us = 400000, .latency_ns = 7000, .megabytes_per_second = 11000 },
	.capabilities_here = transport_capabilities,
	.expose = window_expose,
	.withdraw = window_withdraw,
	.access = link_access,
};
