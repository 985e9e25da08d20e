#include "network/link.h"

#include <string.h>

#include "arena.h"
#include "network/cut.h"
#include "network/describe.h"
#include "network/packet.h"
#include "random.h"
#include "record.h"
#include "scene.h"
#include "util/text.h"
#include "util/wire.h"

static bool is_two_sided(const struct link *link)
{
	return link->transport->table->connect == DCONN_CONNECT_TWO_SIDED;
}

struct trip link_trip_out(const struct link *link, size_t size)
{
	return (struct trip){ link->transport->medium, link->transport->node, link->remote->node,
			      size };
}

struct trip link_trip_back(const struct link *link, size_t size)
{
	return (struct trip){ link->transport->medium, link->remote->node, link->transport->node,
			      size };
}

struct link *link_of(struct dconn_link *base)
{
	struct link *link = CONTAINER_OF(base, struct link, base);

	CHECK(!link->closed, "n%u uses a link that it has hung up", link->transport->node->id);
	return link;
}

/* A stream keeps its order. Elsewhere, only the first frame of a two-sided link stays first. */
static sim_time next_arrival(struct link *link, size_t size)
{
	sim_time arrival = link->is_mute ? NEVER : trip_arrival(link_trip_out(link, size));

	if (arrival < link->earliest)
		arrival = link->earliest;
	if (link->transport->medium == MEDIUM_STREAM || (is_two_sided(link) && !link->earliest))
		link->earliest = arrival;
	return arrival;
}

/* Endings. */

static void on_end(const struct packet *packet);

static void send_end(struct link *link, sim_time arrival)
{
	packet_send(&(struct packet){ on_end, link->transport->node, .link = link }, arrival);
}

static void close_link(struct link *link)
{
	link->closed = true;
	LIST_REMOVE(link, of_transport);
	if (link->far_end)
		send_end(link->far_end, next_arrival(link, 0));
	link->is_mute |= random_one_in(2);
}

static void drop(struct link *link)
{
	const struct dconn_transport *transport = link->transport;

	if (link->base.node == DCONN_NO_NODE) {
		close_link(link);
		return;
	}
	TRACE("n%u loses its %s link to n%u", transport->node->id, medium_name(transport->medium),
	      link->base.node);
	transport->host->dropped(transport->host, &link->base, link->reached,
				 link->reached ? "link: reset" : "link: refused");
	CHECK(link->closed, "n%u keeps a link that has dropped", transport->node->id);
}

static void on_end(const struct packet *packet)
{
	if (node_is_alive(packet->to) && !packet->link->closed)
		drop(packet->link);
}

void link_bounce(struct link *link)
{
	link->is_mute = true;
	send_end(link, trip_arrival(link_trip_back(link, 0)));
}

void link_hang_up(struct dconn_link *base)
{
	close_link(link_of(base));
}

void links_close(struct dconn_transport *transport)
{
	struct link *link;

	while ((link = LIST_FIRST(&transport->links))) {
		CHECK(link->base.node == DCONN_NO_NODE, "n%u closes a backend that has a link",
		      transport->node->id);
		close_link(link);
	}
}

void links_abandon(struct node *node)
{
	for (enum medium medium = 0; medium < BACKENDS; medium++)
		while (node->transports[medium] && !LIST_EMPTY(&node->transports[medium]->links))
			close_link(LIST_FIRST(&node->transports[medium]->links));
}

/* Dialling. */

static struct link *create(struct dconn_transport *transport, struct dconn_transport *remote)
{
	struct link *link = arena_allocate(1, sizeof(*link));

	*link = (struct link){ { DCONN_NO_NODE }, .transport = transport, .remote = remote };
	LIST_INSERT_HEAD(&transport->links, link, of_transport);
	return link;
}

static struct dconn_link *refuse(struct link *link, struct dconn_error *error)
{
	tallies[TALLY_REFUSED_DIALS]++;
	link->is_mute = true;
	if (random_one_in(4)) {
		close_link(link);
		error_set(error, "link: no route");
		return NULL;
	}
	send_end(link, now() + delay_of_trip(link_trip_back(link, 0)));
	return &link->base;
}

struct dconn_link *link_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			     struct dconn_error *error)
{
	const dconn_node id = size == sizeof(transport->address) ? load_u32(address) : UINT32_MAX;
	struct link *link;

	CHECK(id < scene.node_count && scene.nodes[id].transports[transport->medium],
	      "n%u dials an address that nobody gave", transport->node->id);
	link = create(transport, scene.nodes[id].transports[transport->medium]);
	if (trip_is_refused(link_trip_out(link, 0)))
		return refuse(link, error);
	if (is_two_sided(link) && node_is_alive(link->remote->node)) {
		link->far_end = create(link->remote, transport);
		link->far_end->far_end = link;
		link->far_end->reached = true;
	}
	return &link->base;
}

/* Frames. */

static void deliver(const struct packet *packet)
{
	struct link *link = packet->link, *far_end = link->far_end;
	struct dconn_host *host = link->remote->host;

	TRACE("n%u <- n%u %s: %s", packet->to->id, link->transport->node->id,
	      medium_name(link->transport->medium),
	      describe_frame(packet->header, packet->payload).text);
	tallies[far_end ? TALLY_TWO_SIDED_FRAMES : TALLY_ONE_SIDED_FRAMES]++;
	if ((!packet->payload || host->admits(host, packet->header)) &&
	    host->received(host, far_end ? &far_end->base : NULL, packet->header, packet->payload))
		return;
	TRACE("n%u refuses that frame", packet->to->id);
	if (far_end && !far_end->closed)
		drop(far_end);
}

static void on_frame(const struct packet *packet)
{
	struct link *link = packet->link;

	if (link->is_mute)
		return;
	if (!node_is_alive(packet->to)) {
		link_bounce(link);
		return;
	}
	link->reached = true;
	if (!link->far_end || !link->far_end->closed)
		deliver(packet);
}

static struct dconn_blob *damaged_copy(const struct dconn_blob *payload)
{
	struct dconn_blob *copy = or_fail(dconn_blob_create(payload->size));

	memcpy(copy->bytes, payload->bytes, payload->size);
	copy->bytes[random_between(0, payload->size - 1)] ^= 1;
	tallies[TALLY_DAMAGED_FRAMES]++;
	return copy;
}

void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload)
{
	struct link *link = link_of(base);
	struct packet packet = { on_frame, link->remote->node, .link = link, .payload = payload };
	const size_t size = payload ? payload->size : 0;

	if (!node_is_alive(link->transport->node))
		return;
	record_bytes(header, DCONN_HEADER_SIZE);
	memcpy(packet.header, header, DCONN_HEADER_SIZE);
	/* Not the address in a greeting, for which the library has no checksum. */
	if (link->damages_next && size > sizeof(link->transport->address) && now() < scene.calm) {
		link->damages_next = false;
		packet.payload = damaged_copy(payload);
	}
	packet_send(&packet, next_arrival(link, DCONN_HEADER_SIZE + size));
	if (packet.payload != payload)
		dconn_blob_release(packet.payload);
}

/* Faults. */

static void reset(struct link *link)
{
	struct link *far_end = link->far_end;

	link->is_mute = true;
	send_end(link, now() + delay_of_trip(link_trip_back(link, 0)));
	if (!far_end)
		return;
	far_end->is_mute = true;
	if (!random_one_in(4))
		send_end(far_end, now() + delay_of_trip(link_trip_out(link, 0)));
}

static void harm_link(struct link *link, enum harm harm)
{
	static const char *const effects[] = { [HARM_RESET] = "is reset",
					       [HARM_MUTE] = "goes silent",
					       [HARM_DAMAGE] = "will damage a frame" };

	TRACE("FAULT: the %s link from n%u to n%u %s", medium_name(link->transport->medium),
	      link->transport->node->id, link->remote->node->id, effects[harm]);
	link->transport->node->lost_links = link->remote->node->lost_links = true;
	if (harm == HARM_RESET) {
		reset(link);
		tallies[TALLY_RESETS]++;
	} else if (harm == HARM_MUTE) {
		link->is_mute = true;
		if (link->far_end && random_one_in(2))
			link->far_end->is_mute = true;
		tallies[TALLY_MUTED_LINKS]++;
	} else {
		link->damages_next = true;
	}
}

void links_harm(struct node *node, struct node *peer, enum harm harm)
{
	for (enum medium medium = 0; medium < BACKENDS; medium++) {
		struct link *link;

		if (!node->transports[medium])
			continue;
		LIST_FOREACH(link, &node->transports[medium]->links, of_transport)
			if (link->remote->node == peer)
				harm_link(link, harm);
	}
}
