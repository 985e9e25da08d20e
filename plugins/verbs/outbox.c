#include "outbox.h"

#include <sys/param.h>

#include "link.h"
#include "util/macros.h"
#include "work.h"

/* Up to here, more packets cost less than the round trip of a read. */
#define EAGER_SIZE (16 << 10)
/*
 * An offer holds its chunk until the peer has read it, and the peer may be stopped. So offers leave
 * this many chunks free for our own reads, and twice as many if their link has an offer out.
 */
#define SPARED_CHUNKS (CHUNKS / 4)

struct outgoing {
	TAILQ_ENTRY(outgoing) in_order;
	uint8_t header[DCONN_HEADER_SIZE];
	struct dconn_blob *payload; /* NULL if it is empty */
};

static void discard(struct outbox *outbox, struct outgoing *frame)
{
	TAILQ_REMOVE(&outbox->frames, frame, in_order);
	dconn_blob_release(frame->payload);
	free(frame);
}

static void discard_all(struct outbox *outbox, bool keep_headers)
{
	for (struct outgoing *frame = TAILQ_FIRST(&outbox->frames), *next; frame; frame = next) {
		next = TAILQ_NEXT(frame, in_order);
		if (frame->payload || !keep_headers)
			discard(outbox, frame);
	}
}

/* If a frame is partly sent, discards all: no other frame can follow it. */
void outbox_keep_headers(struct outbox *outbox)
{
	discard_all(outbox, !outbox->begun);
}

void outbox_clear(struct outbox *outbox)
{
	discard_all(outbox, false);
}

/* Every packet carries the credits and the count of pulled offers that we owe the peer. */
static void send_packet(struct buffer *packet, enum packet_kind kind, size_t body_size)
{
	struct inbox *inbox = &packet->link->inbox;

	packet->bytes[AT_KIND] = (uint8_t)kind;
	packet->bytes[AT_CREDITS] = (uint8_t)inbox->credits_owed;
	packet->bytes[AT_PULLED] = (uint8_t)inbox->pulls_owed;
	packet->bytes[AT_ZERO] = 0;
	inbox->credits_owed = inbox->pulls_owed = 0;
	packet->size = (uint32_t)(PACKET_PREFIX + body_size);
	work_send(packet);
}

static size_t unsent(const struct outbox *outbox, const struct outgoing *frame)
{
	return frame->payload ? frame->payload->size - outbox->sent : 0;
}

/* Copies what fits of the rest of the payload, and returns how much that was. */
static size_t copy_payload(struct outbox *outbox, const struct outgoing *frame, uint8_t *to,
			   size_t room)
{
	const size_t size = MIN(unsent(outbox, frame), room);

	if (frame->payload)
		memcpy(to, frame->payload->bytes + outbox->sent, size);
	outbox->sent += size;
	return size;
}

static void send_start(struct outbox *outbox, const struct outgoing *frame, struct buffer *packet)
{
	uint8_t *body = packet->bytes + PACKET_PREFIX;

	store_u32(body, (uint32_t)unsent(outbox, frame));
	memcpy(body + sizeof(uint32_t), frame->header, DCONN_HEADER_SIZE);
	const size_t size = copy_payload(outbox, frame, body + FRAME_PREFIX,
					 PACKET_SIZE - PACKET_PREFIX - FRAME_PREFIX);

	outbox->begun = true;
	send_packet(packet, PACKET_FRAME, FRAME_PREFIX + size);
}

static void send_bytes(struct outbox *outbox, const struct outgoing *frame, struct buffer *packet)
{
	const size_t size = copy_payload(outbox, frame, packet->bytes + PACKET_PREFIX,
					 PACKET_SIZE - PACKET_PREFIX);

	send_packet(packet, PACKET_BYTES, size);
}

static void send_offer(struct outbox *outbox, const struct outgoing *frame, struct buffer *packet,
		       struct buffer *chunk)
{
	uint8_t *body = packet->bytes + PACKET_PREFIX;

	store_u32(body, (uint32_t)copy_payload(outbox, frame, chunk->bytes, CHUNK_SIZE));
	store_place(body + sizeof(uint32_t),
		    (struct place){ (uintptr_t)chunk->bytes, chunk->pool->region->rkey });
	outbox->offers[(outbox->first_offer + outbox->offer_count++) % MOST_OFFERS] = chunk;
	send_packet(packet, PACKET_OFFER, OFFER_SIZE);
}

/*
 * False if the link must wait. It waits for a chunk only if one of its own will come back: when
 * other links hold them all, even a large payload goes in packets.
 */
static bool send_next(struct link *link, const struct outgoing *frame)
{
	struct outbox *outbox = &link->outbox;
	struct pool *chunks = &link->transport->pools[POOL_CHUNKS];
	const bool large = outbox->begun && unsent(outbox, frame) > EAGER_SIZE;

	if (large && outbox->offer_count &&
	    (outbox->offer_count == MOST_OFFERS || chunks->spare_count <= 2 * SPARED_CHUNKS))
		return false;
	struct buffer *packet = work_take(link, FOR_PACKET, PACKET_SIZE);

	if (!packet)
		return false;
	struct buffer *chunk = large ? pool_take(chunks, SPARED_CHUNKS, link, FOR_OFFER) : NULL;

	outbox->credits--;
	if (chunk)
		send_offer(outbox, frame, packet, chunk);
	else if (outbox->begun)
		send_bytes(outbox, frame, packet);
	else
		send_start(outbox, frame, packet);
	return true;
}

static void send_frames(struct link *link)
{
	struct outbox *outbox = &link->outbox;
	struct outgoing *frame = TAILQ_FIRST(&outbox->frames);

	while (frame && outbox->credits && send_next(link, frame)) {
		if (unsent(outbox, frame))
			continue;
		struct outgoing *next = TAILQ_NEXT(frame, in_order);

		discard(outbox, frame);
		outbox->begun = false;
		outbox->sent = 0;
		frame = next;
	}
}

static bool send_empty(struct link *link, enum purpose purpose, enum packet_kind kind)
{
	struct buffer *packet = work_take(link, purpose, PACKET_PREFIX);

	if (packet)
		send_packet(packet, kind, 0);
	return packet != NULL;
}

void outbox_post(struct link *link)
{
	struct outbox *outbox = &link->outbox;

	if (outbox->said_goodbye)
		return;
	send_frames(link);
	if (link->hung_up && TAILQ_EMPTY(&outbox->frames))
		outbox->said_goodbye = send_empty(link, FOR_GOODBYE, PACKET_GOODBYE);
	else if (link->inbox.pulls_owed || link->inbox.credits_owed >= MOST_CREDITS / 2)
		send_empty(link, FOR_PACKET, PACKET_COUNTS);
}

bool outbox_on_counts(struct outbox *outbox, unsigned credits, unsigned pulled)
{
	if (credits > MOST_CREDITS - outbox->credits || pulled > outbox->offer_count)
		return false;
	outbox->credits += credits;
	for (; pulled; pulled--, outbox->offer_count--) {
		buffer_release(outbox->offers[outbox->first_offer]);
		outbox->first_offer = (outbox->first_offer + 1) % MOST_OFFERS;
	}
	return true;
}

static void queue(struct link *link, const uint8_t header[DCONN_HEADER_SIZE],
		  struct dconn_blob *payload)
{
	struct outgoing *frame = malloc(sizeof(*frame));

	if (!frame) {
		link_fail(link, "no memory for a message");
		return;
	}
	memcpy(frame->header, header, DCONN_HEADER_SIZE);
	frame->payload = dconn_blob_hold(payload);
	TAILQ_INSERT_TAIL(&link->outbox.frames, frame, in_order);
	work_post(link);
}

/* A dialler's first frame travels in its request. */
static void greet(struct link *link, const uint8_t header[DCONN_HEADER_SIZE],
		  const struct dconn_blob *payload)
{
	memcpy(link->greeting, header, DCONN_HEADER_SIZE);
	if (payload)
		link_fail_to_connect(link, "a greeting cannot have a payload");
	else
		manager_request(link);
}

void verbs_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
		struct dconn_blob *payload)
{
	struct link *link = CONTAINER_OF(base, struct link, base);

	pthread_mutex_lock(&link->transport->lock);
	if (link->phase == LINK_DIALLING && !link->repeat_ms && !link->failed)
		greet(link, header, payload);
	else
		queue(link, header, payload);
	pthread_mutex_unlock(&link->transport->lock);
}
