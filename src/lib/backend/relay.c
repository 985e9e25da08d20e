#include "lib/backend/relay.h"

#include <sys/queue.h>

#include "util/clock.h"
#include "util/macros.h"
#include "util/text.h"

struct dconn_transport {
	struct route *route;
	uint8_t address[sizeof(uint32_t)]; /* our node id */
	struct dconn_blob *arriving[];     /* by sender: the payload that is being reassembled */
};

struct outgoing {
	STAILQ_ENTRY(outgoing) in_order;
	uint8_t header[DCONN_HEADER_SIZE];
	struct dconn_blob *payload;
};

/*
 * The sideband's callback must run on the progress thread with no lock held, so frames are queued.
 */
struct link {
	struct dconn_link base;
	struct dconn_transport *transport;
	struct event *wake;
	pthread_mutex_t lock; /* guards the next two fields */
	STAILQ_HEAD(, outgoing) queue;
	bool out_of_memory;
};

static struct outgoing *take_outgoing(struct link *link, bool *out_of_memory)
{
	struct outgoing *outgoing;

	pthread_mutex_lock(&link->lock);
	outgoing = STAILQ_FIRST(&link->queue);
	if (outgoing)
		STAILQ_REMOVE_HEAD(&link->queue, in_order);
	*out_of_memory |= link->out_of_memory;
	pthread_mutex_unlock(&link->lock);
	return outgoing;
}

static void free_outgoing(struct outgoing *outgoing)
{
	dconn_blob_release(outgoing->payload);
	free(outgoing);
}

static void on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct link *link = argument;
	struct dconn_host *host = &link->transport->route->host;
	struct outgoing *outgoing;
	bool failed = false;

	while ((outgoing = take_outgoing(link, &failed))) {
		failed = failed ||
			 !control_send_frame(link->transport->route->dc, link->base.node,
					     CONTROL_RELAY, outgoing->header, outgoing->payload);
		free_outgoing(outgoing);
	}
	if (failed)
		host->dropped(host, &link->base, true, "link: out of memory");
}

static void relay_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
		       struct dconn_blob *payload)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	struct outgoing *outgoing = malloc(sizeof(*outgoing));

	pthread_mutex_lock(&link->lock);
	if (outgoing) {
		memcpy(outgoing->header, header, DCONN_HEADER_SIZE);
		outgoing->payload = dconn_blob_hold(payload);
		STAILQ_INSERT_TAIL(&link->queue, outgoing, in_order);
	} else {
		link->out_of_memory = true;
	}
	pthread_mutex_unlock(&link->lock);
	event_active(link->wake, 0, 0);
}

static void relay_hang_up(struct dconn_link *base)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	struct outgoing *outgoing;
	bool unused = false;

	while ((outgoing = take_outgoing(link, &unused)))
		free_outgoing(outgoing);
	event_discard(link->wake);
	pthread_mutex_destroy(&link->lock);
	free(link);
}

static struct dconn_link *relay_dial(struct dconn_transport *transport, const uint8_t *address,
				     size_t size, struct dconn_error *error)
{
	struct link *link = calloc(1, sizeof(*link));

	if (link)
		link->wake = event_new(transport->route->host.events, -1, 0, on_wake, link);
	if (!link || !link->wake) {
		free(link);
		error_set(error, "link: out of memory");
		return NULL;
	}
	link->base.node = DCONN_NO_NODE;
	link->transport = transport;
	pthread_mutex_init(&link->lock, NULL);
	STAILQ_INIT(&link->queue);
	return &link->base;
}

bool relay_on_piece(struct dconn *dc, dconn_node from, const struct control_msg *piece)
{
	struct route *route = routes_find(dc->routes, relay_backend.name);
	const uint8_t *header = piece->bytes.data;
	struct dconn_blob **payload;
	enum assembly assembly = ASSEMBLY_OPEN;
	bool is_admitted;

	if (!route || !route->transport || piece->bytes.size < DCONN_HEADER_SIZE)
		return true;
	payload = &route->transport->arriving[from];
	is_admitted = piece->ours || route->host.admits(&route->host, header);
	if (is_admitted)
		assembly = control_assemble(payload, piece);
	if (assembly == ASSEMBLY_WHOLE)
		route->host.received(&route->host, NULL, header, *payload);
	if (assembly == ASSEMBLY_WHOLE || !is_admitted) {
		dconn_blob_release(*payload);
		*payload = NULL;
	}
	return assembly != ASSEMBLY_NO_MEMORY;
}

static struct dconn_transport *relay_open(struct dconn_host *host, struct dconn_error *error)
{
	struct dconn_transport *transport =
		calloc(1, sizeof(*transport) + host->nodes * sizeof(struct dconn_blob *));

	if (!transport) {
		error_set(error, "out of memory");
		return NULL;
	}
	transport->route = CONTAINER_OF(host, struct route, host);
	store_u32(transport->address, transport->route->dc->options.self);
	return transport;
}

static void relay_close(struct dconn_transport *transport)
{
	for (dconn_node node = 0; node < transport->route->host.nodes; node++)
		dconn_blob_release(transport->arriving[node]);
	free(transport);
}

static const uint8_t *relay_address(const struct dconn_transport *transport, size_t *size)
{
	*size = sizeof(transport->address);
	return transport->address;
}

const struct dconn_backend relay_backend = {
	.version = DCONN_BACKEND_VERSION,
	.name = "relay",
	.progress = DCONN_PROGRESS_SOFTWARE,
	.connect = DCONN_CONNECT_ONE_SIDED,
	.capabilities = DCONN_CAN_MESSAGE,
	.open = relay_open,
	.close = relay_close,
	.address = relay_address,
	.dial = relay_dial,
	.send = relay_send,
	.hang_up = relay_hang_up,
};
