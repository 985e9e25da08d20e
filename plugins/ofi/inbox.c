/* Packets on their way in. Anyone can send one, so it gets no memory until it is authenticated. */
#include "link.h"
#include "util/text.h"

#define RECEIVE_SLOTS 64

struct arrival {
	STAILQ_ENTRY(arrival) entry;
	struct dconn_blob *payload; /* NULL if empty */
	uint8_t header[DCONN_HEADER_SIZE];
};

bool inbox_add(struct dconn_transport *transport, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload)
{
	struct arrival *arrival = malloc(sizeof(*arrival));

	if (!arrival)
		return false;
	arrival->payload = dconn_blob_hold(payload);
	memcpy(arrival->header, header, DCONN_HEADER_SIZE);
	STAILQ_INSERT_TAIL(&transport->arrived, arrival, entry);
	return true;
}

void inbox_deliver(struct dconn_transport *transport)
{
	struct arrival *next = STAILQ_FIRST(&transport->arrived);

	if (!next)
		return;
	STAILQ_INIT(&transport->arrived);
	pthread_mutex_unlock(&transport->lock);
	while (next) {
		struct arrival *arrival = next;

		next = STAILQ_NEXT(arrival, entry);
		/* Frames are not tied to a link here, so a refused frame has no link to drop. */
		(void)transport->host->received(transport->host, NULL, arrival->header,
						arrival->payload);
		dconn_blob_release(arrival->payload);
		free(arrival);
	}
	pthread_mutex_lock(&transport->lock);
}

static bool take_frame(struct dconn_transport *transport, const struct packet *packet)
{
	const struct bytes bytes = packet->payload;
	struct dconn_blob *payload = bytes.size ? dconn_blob_create(bytes.size) : NULL;

	if (bytes.size && !payload)
		return false;
	if (payload)
		memcpy(payload->bytes, bytes.data, bytes.size);
	const bool added = inbox_add(transport, packet->header, payload);

	dconn_blob_release(payload);
	return added;
}

/* A greeting may come before we have dialled its sender, and must be counted all the same. */
static void take_packet(struct dconn_transport *transport, const struct packet *packet)
{
	const bool admitted =
		packet->header && transport->host->admits(transport->host, packet->header);
	struct link *link =
		admitted ? link_get(transport, packet->from) : link_find(transport, packet->from);

	if (!link)
		return;
	if (admitted && packet->kind == PACKET_OFFER)
		transfers_fetch(link, packet);
	else if (admitted && !take_frame(transport, packet))
		link_fail(link, FI_ENOMEM);
	audit_on_received(link, packet);
}

static void on_received(struct operation *operation, int error, size_t size)
{
	struct slot *slot = CONTAINER_OF(operation, struct slot, operation);
	struct dconn_transport *transport = slot->owner;
	struct packet packet;

	if (!error && packet_decode((struct bytes){ slot->bytes, size }, &packet))
		take_packet(transport, &packet);
	SLIST_INSERT_HEAD(&transport->unposted, slot, entry);
}

static int post_receives(struct dconn_transport *transport)
{
	while (!SLIST_EMPTY(&transport->unposted)) {
		struct slot *slot = SLIST_FIRST(&transport->unposted);
		const ssize_t result =
			fi_recv(transport->fabric.endpoint, slot->bytes, sizeof(slot->bytes),
				slot->descriptor, FI_ADDR_UNSPEC, &slot->operation);

		if (result)
			return (int)result;
		SLIST_REMOVE_HEAD(&transport->unposted, entry);
	}
	return 0;
}

/* What libfabric does not take now waits for the next round. */
void inbox_refill(struct dconn_transport *transport)
{
	(void)post_receives(transport);
}

static int add_receive(struct dconn_transport *transport)
{
	struct slot *slot;
	const int result = slots_take(&transport->slots, &transport->fabric, &slot);

	if (result)
		return result;
	slot->operation.end = on_received;
	slot->owner = transport;
	SLIST_INSERT_HEAD(&transport->unposted, slot, entry);
	return post_receives(transport);
}

bool inbox_open(struct dconn_transport *transport, struct dconn_error *error)
{
	const size_t most = transport->fabric.info->rx_attr->size;
	int result = 0;

	for (size_t i = 0; i < RECEIVE_SLOTS && i < most && !result; i++)
		result = add_receive(transport);
	return !result || error_set(error, "libfabric takes no receive buffers: %s",
				    fabric_memory_failure(&transport->fabric, result).text);
}
