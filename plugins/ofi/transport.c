/* The handler table, and the life of a transport. */
#include "transport.h"

#include "fabric/defaults.h"
#include "fabric/signals.h"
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

static bool start(struct dconn_transport *transport, const struct fi_info *offer,
		  struct dconn_error *error)
{
	if (!fabric_open(&transport->fabric, offer, transport->host, error) ||
	    !address_create(&transport->own, &transport->fabric, &transport->own_writer, error))
		return false;
	transport->own_bytes = writer_bytes(&transport->own_writer);
	return inbox_open(transport, error) && progress_start(transport, error);
}

static struct dconn_transport *open_on(const struct fi_info *offer, struct dconn_host *host,
				       struct dconn_error *error)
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
	if (start(transport, offer, error))
		return transport;
	transport_close(transport);
	return NULL;
}

/* If none starts, `error` has the reason of each. */
static struct dconn_transport *open_on_first(const struct fi_info *offers, struct dconn_host *host,
					     struct dconn_error *error)
{
	struct dconn_transport *transport = NULL;
	struct dconn_error why, reasons = { "" };

	for (const struct fi_info *offer = offers; offer && !transport; offer = offer->next) {
		transport = open_on(offer, host, &why);
		if (!transport && !strstr(reasons.text, why.text))
			text_append(reasons.text, sizeof(reasons.text), "%s%s",
				    reasons.text[0] ? "; " : "", why.text);
	}
	if (!transport)
		error_set(error, "%s", reasons.text);
	return transport;
}

static struct dconn_transport *transport_open(struct dconn_host *host, struct dconn_error *error)
{
	struct dconn_transport *transport = NULL;
	struct signal_handlers handlers;

	if (!defaults_begin()) {
		error_set(error, "out of memory");
		return NULL;
	}
	signals_save(&handlers);
	struct fi_info *offers = provider_list(host, error);

	if (offers) {
		transport = open_on_first(offers, host, error);
		libfabric.freeinfo(offers);
	}
	signals_restore(&handlers);
	defaults_end();
	return transport;
}

static const uint8_t *transport_address(const struct dconn_transport *transport, size_t *size)
{
	*size = transport->own_bytes.size;
	return transport->own_bytes.data;
}

static uint64_t transport_capabilities(const struct dconn_transport *transport)
{
	return DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS |
	       (provider_is_fabric(transport->fabric.info) ? DCONN_CAN_BYPASS_SOCKETS : 0);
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
