/* The handler table, and the listening port. */
#include "tcp.h"

#include "util/text.h"

/* The most unauthenticated connections to plan for. A real peer that is evicted tries again. */
#define MOST_EXPECTED 1024

static void tcp_close(struct dconn_transport *transport)
{
	listener_close(transport->listener);
	free(transport);
}

static bool start_listening(struct dconn_transport *transport, struct dconn_error *error)
{
	const struct dconn_host *host = transport->host;
	struct port_range range = { host->first_port, host->last_port };
	uint16_t port;
	int fd;

	if (!tcp_address_gather(&transport->address, host, error))
		return false;
	fd = net_listen(host->address_only ? &transport->address.ips[0] : NULL, range, &port,
			error);
	if (fd < 0)
		return false;
	transport->address.port = htons(port);
	transport->listener = listener_open(
		host->events, fd, host->nodes < MOST_EXPECTED ? host->nodes : MOST_EXPECTED,
		tcp_arrive, tcp_evict, transport);
	return transport->listener || error_set(error, "out of memory");
}

static struct dconn_transport *tcp_open(struct dconn_host *host, struct dconn_error *error)
{
	struct dconn_transport *transport = calloc(1, sizeof(*transport));

	if (!transport) {
		error_set(error, "out of memory");
		return NULL;
	}
	transport->host = host;
	if (start_listening(transport, error))
		return transport;
	tcp_close(transport);
	return NULL;
}

static const uint8_t *tcp_own_address(const struct dconn_transport *transport, size_t *size)
{
	*size = tcp_address_size(&transport->address);
	return (const uint8_t *)&transport->address;
}

const struct dconn_backend dconn_backend = {
	.version = DCONN_BACKEND_VERSION,
	.name = "tcp",
	.progress = DCONN_PROGRESS_SOFTWARE,
	.connect = DCONN_CONNECT_TWO_SIDED,
	.capabilities = DCONN_CAN_MESSAGE,
	.open = tcp_open,
	.close = tcp_close,
	.address = tcp_own_address,
	.dial = tcp_dial,
	.send = tcp_send,
	.hang_up = tcp_hang_up,
	.costs = { .setup_us = 500, .latency_ns = 25000, .megabytes_per_second = 2000 },
};
