/*
 * Packets on their way out. What one link may post is limited: libfabric's queues serve all peers,
 * and a stopped peer must not fill them.
 */
#include "link.h"
#include "util/macros.h"

#define MOST_SENDS 32
#define MOST_OFFERS 16

/* A frame, until it is in a packet or its payload has been read. */
struct outgoing {
	STAILQ_ENTRY(outgoing) entry;
	struct dconn_blob *payload; /* NULL if empty */
	struct fid_mr *region;      /* of an offer */
	uint64_t number;            /* of an offer */
	uint8_t header[DCONN_HEADER_SIZE];
};

static void destroy_first(struct outgoing_list *list)
{
	struct outgoing *frame = STAILQ_FIRST(list);

	STAILQ_REMOVE_HEAD(list, entry);
	CLOSE_FID(frame->region);
	dconn_blob_release(frame->payload);
	free(frame);
}

static bool is_of_this_dial(const struct link *link, uint64_t number)
{
	return link->in_use && number >= link->audit.first;
}

bool outbox_has_room(const struct link *link)
{
	return link->outbox.sends < MOST_SENDS;
}

/* Packets. */

static void on_sent(struct operation *operation, int error, size_t size)
{
	struct slot *slot = CONTAINER_OF(operation, struct slot, operation);
	struct link *link = slot->owner;

	slots_return(&link->transport->slots, slot);
	if (!is_of_this_dial(link, slot->number))
		return;
	if (error && audit_expects(link, error))
		link_renew(link);
	else if (error)
		link_fail(link, error);
	if (!outbox_has_room(link))
		link_set_due(link);
	link->outbox.sends--;
}

/* Never fi_inject(): in libfabric 1.17, ofi_rxm crashes when an injected message fails. */
int outbox_post(struct link *link, struct packet *packet)
{
	struct dconn_transport *transport = link->transport;
	struct slot *slot;
	int result = slots_take(&transport->slots, &transport->fabric, &slot);

	if (result)
		return result;
	packet->from = transport->own.id;
	packet->number = link->audit.next;
	packet->seen = link->audit.seen;
	slot->operation.end = on_sent;
	slot->owner = link;
	slot->number = packet->number;
	result = (int)fi_send(transport->fabric.endpoint, slot->bytes,
			      packet_encode(packet, slot->bytes), slot->descriptor, link->handle,
			      &slot->operation);
	if (result) {
		slots_return(&transport->slots, slot);
		return result;
	}
	transport->has_sent = true;
	progress_on_posted(transport);
	if (link->in_use)
		link->outbox.sends++;
	stall_end(link);
	return 0;
}

/* Frames. */

static int post_frame(struct link *link, struct outgoing *frame)
{
	struct packet packet = { PACKET_FRAME, .header = frame->header };

	if (frame->payload)
		packet.payload = (struct bytes){ frame->payload->bytes, frame->payload->size };
	const int result = outbox_post(link, &packet);

	if (result)
		return result;
	destroy_first(&link->outbox.waiting);
	audit_on_sent(link);
	return 0;
}

static int post_offer(struct link *link, struct outgoing *frame)
{
	struct fabric *fabric = &link->transport->fabric;
	struct dconn_blob *payload = frame->payload;
	struct packet packet = { PACKET_OFFER, .header = frame->header,
				 .payload.size = payload->size };
	int result = frame->region ? 0
				   : fabric_register(fabric, payload->bytes, payload->size,
						     FI_REMOTE_READ, &frame->region);

	if (result)
		return result;
	packet.place = fabric_place(fabric, frame->region, payload->bytes);
	result = outbox_post(link, &packet);
	if (result)
		return result;
	frame->number = packet.number;
	STAILQ_REMOVE_HEAD(&link->outbox.waiting, entry);
	STAILQ_INSERT_TAIL(&link->outbox.offered, frame, entry);
	link->outbox.offers++;
	link->transport->offers++;
	audit_on_sent(link);
	return 0;
}

int outbox_pump(struct link *link)
{
	int result = 0;

	while (!result && !STAILQ_EMPTY(&link->outbox.waiting) && outbox_has_room(link)) {
		struct outgoing *frame = STAILQ_FIRST(&link->outbox.waiting);

		if (!frame->payload || frame->payload->size <= PACKET_MAX_PAYLOAD)
			result = post_frame(link, frame);
		else if (link->outbox.offers < MOST_OFFERS)
			result = post_offer(link, frame);
		else
			break;
	}
	return result;
}

void outbox_on_taken(struct link *link, uint64_t taken)
{
	struct outgoing_list *offered = &link->outbox.offered;

	while (!STAILQ_EMPTY(offered) && STAILQ_FIRST(offered)->number < taken) {
		if (is_of_this_dial(link, STAILQ_FIRST(offered)->number)) {
			link->outbox.offers--;
			link->transport->offers--;
		}
		destroy_first(offered);
	}
}

/*
 * Offers stay until the peer has read a later one: the provider may be sending from their memory,
 * and a read with a withdrawn key would break the connection.
 */
void outbox_hang_up(struct link *link)
{
	while (!STAILQ_EMPTY(&link->outbox.waiting))
		destroy_first(&link->outbox.waiting);
	link->transport->offers -= link->outbox.offers;
	link->outbox.offers = link->outbox.sends = 0;
}

void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	struct outgoing *frame = malloc(sizeof(*frame));

	pthread_mutex_lock(&link->transport->lock);
	if (frame) {
		*frame = (struct outgoing){ .payload = dconn_blob_hold(payload) };
		memcpy(frame->header, header, DCONN_HEADER_SIZE);
		STAILQ_INSERT_TAIL(&link->outbox.waiting, frame, entry);
		link_pump(link);
	} else {
		link_fail(link, FI_ENOMEM);
	}
	pthread_mutex_unlock(&link->transport->lock);
}
