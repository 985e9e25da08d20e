/*
 * An access moves its words in pieces, from either end, so others can see it half done. It needs no
 * thread of the owner's, and may go on after its link has ended.
 */
#include "network/window.h"

#include <inttypes.h>

#include "arena.h"
#include "network/cut.h"
#include "network/link.h"
#include "network/packet.h"
#include "random.h"
#include "record.h"
#include "util/text.h"
#include "util/wire.h"

#define WORD_SIZE 8

struct dconn_window {
	LIST_ENTRY(dconn_window) of_transport;
	const struct dconn_transport *transport;
	uint32_t number; /* its key */
	uint8_t *base;
	size_t size;
	bool writable;
};

struct dconn_window *window_expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				   bool writable, struct dconn_key *key, struct dconn_error *error)
{
	struct dconn_window *window;

	if (random_one_in(20)) {
		error_set(error, "no more memory may be locked");
		return NULL;
	}
	window = or_fail(malloc(sizeof(*window)));
	*window = (struct dconn_window){ .transport = transport,
					 .number = ++transport->windows_made,
					 .base = base,
					 .size = size,
					 .writable = writable };
	LIST_INSERT_HEAD(&transport->windows, window, of_transport);
	key->size = sizeof(window->number);
	store_u32(key->bytes, window->number);
	return window;
}

void window_withdraw(struct dconn_window *window)
{
	const struct dconn_transport *transport = window->transport;

	CHECK((transport->table->capabilities & DCONN_CAN_REVOKE) ||
		      !node_is_alive(transport->node),
	      "n%u withdraws a window that cannot be revoked", transport->node->id);
	LIST_REMOVE(window, of_transport);
	free(window);
}

static const struct dconn_window *find(const struct dconn_transport *transport, uint32_t number)
{
	const struct dconn_window *window;

	LIST_FOREACH(window, &transport->windows, of_transport)
		if (window->number == number)
			break;
	return window;
}

static void on_result(const struct packet *packet)
{
	struct link *link = packet->link;
	struct dconn_host *host = link->transport->host;

	if (node_is_alive(packet->to) && !link->closed && !link->is_mute)
		host->accessed(host, &link->base, packet->access.ticket, packet->access.done);
}

static void answer(const struct packet *request, bool done)
{
	struct link *link = request->link;
	struct packet result = { on_result, link->transport->node, .link = link,
				 .access = { request->access.ticket, .done = done } };
	const size_t size = request->access.write ? 0 : request->payload->size;

	packet_send(&result, trip_arrival(link_trip_back(link, size)));
}

static void reject(const struct packet *request)
{
	TRACE("n%u stops a native access of n%u", request->to->id,
	      request->link->transport->node->id);
	tallies[TALLY_STOPPED_ACCESSES]++;
	if (random_one_in(2))
		link_bounce(request->link);
	else
		answer(request, false);
}

/* Moves all that is left, or some words at one end of it. */
static void move_piece(struct packet *packet, const struct dconn_window *window)
{
	struct native_access *access = &packet->access;
	const size_t words = (access->end - access->start) / WORD_SIZE;
	uint8_t *local = packet->payload->bytes, *remote = window->base + access->offset;
	size_t start = access->start, end = access->end;

	if (words < 2 || !random_one_in(4))
		access->start = end;
	else if (random_one_in(2))
		access->start = end = start + WORD_SIZE * random_between(1, words - 1);
	else
		access->end = start += WORD_SIZE * random_between(1, words - 1);
	memcpy((access->write ? remote : local) + start, (access->write ? local : remote) + start,
	       end - start);
	TRACE("n%u <- n%u native %s of window %u, %zu bytes at %" PRIu64, packet->to->id,
	      packet->link->transport->node->id, access->write ? "write" : "read", window->number,
	      end - start, access->offset + start);
}

static void check_rights(const struct packet *packet, const struct dconn_window *window)
{
	const struct native_access *access = &packet->access;

	CHECK(access->offset <= window->size &&
		      packet->payload->size <= window->size - access->offset &&
		      (window->writable || !access->write),
	      "n%u makes an access that its key never allowed", packet->link->transport->node->id);
}

static void on_request(const struct packet *packet)
{
	const struct dconn_window *window = find(packet->link->remote, packet->access.window);
	struct packet rest = *packet;

	if (packet->link->is_mute && random_one_in(2))
		return;
	if (!node_is_alive(packet->to)) {
		link_bounce(packet->link);
		return;
	}
	if (!window) {
		reject(packet);
		return;
	}
	check_rights(packet, window);
	move_piece(&rest, window);
	if (rest.access.start < rest.access.end)
		packet_send(&rest, now() + delay_of_trip(link_trip_out(packet->link, 0)));
	else
		answer(packet, true);
}

void window_access(struct dconn_link *base, const struct dconn_access *access)
{
	struct link *link = link_of(base);
	const size_t size = access->local->size;
	const struct packet request = {
		on_request,
		link->remote->node,
		.is_for_device = true,
		.link = link,
		.payload = access->local,
		.access = { access->ticket, access->offset, load_u32(access->key->bytes),
			    access->write, .end = size },
	};

	tallies[TALLY_NATIVE_ACCESSES]++;
	if (node_is_alive(link->transport->node) && !link->is_mute)
		packet_send(&request, trip_arrival(link_trip_out(link, access->write ? size : 0)));
}
