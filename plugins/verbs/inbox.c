#include "inbox.h"

#include "link.h"
#include "util/macros.h"
#include "work.h"

struct incoming {
	unsigned holders; /* references: each pull, and the inbox while it is current */
	uint8_t header[DCONN_HEADER_SIZE];
	struct dconn_blob *payload;
	size_t announced; /* how much of the payload has come in packets, or has been offered */
};

static const char out_of_place[] = "the peer sent a packet out of place";

static void destroy(struct incoming *frame)
{
	dconn_blob_release(frame->payload);
	free(frame);
}

static struct pull *pull_at(struct inbox *inbox, unsigned index)
{
	return &inbox->pulls[(inbox->first_pull + index) % MOST_OFFERS];
}

void inbox_clear(struct inbox *inbox)
{
	for (unsigned i = 0; i < inbox->pull_count; i++)
		if (!--pull_at(inbox, i)->frame->holders)
			destroy(pull_at(inbox, i)->frame);
	if (inbox->current)
		destroy(inbox->current);
	inbox->current = NULL;
	inbox->pull_count = inbox->pulls_posted = 0;
}

/* Drops a reference. The last one delivers the frame. */
static void release_frame(struct link *link, struct incoming *frame)
{
	if (--frame->holders)
		return;
	link_deliver(link, frame->header, frame->payload);
	destroy(frame);
}

static bool has_room(const struct incoming *frame, size_t size)
{
	return frame && size <= frame->payload->size - frame->announced;
}

static void announce(struct link *link, size_t size)
{
	struct incoming *frame = link->inbox.current;

	frame->announced += size;
	if (frame->announced < frame->payload->size)
		return;
	link->inbox.current = NULL;
	release_frame(link, frame);
}

/* Each of these returns NULL, or the reason to drop the link. */

static const char *on_bytes(struct link *link, struct bytes body)
{
	struct incoming *frame = link->inbox.current;

	if (!has_room(frame, body.size))
		return out_of_place;
	memcpy(frame->payload->bytes + frame->announced, body.data, body.size);
	announce(link, body.size);
	return NULL;
}

static const char *on_offer(struct link *link, struct bytes body)
{
	struct inbox *inbox = &link->inbox;
	struct incoming *frame = inbox->current;
	const size_t size = body.size == OFFER_SIZE ? load_u32(body.data) : 0;

	if (!size || size > CHUNK_SIZE || !has_room(frame, size) ||
	    inbox->pull_count + inbox->pulls_owed == MOST_OFFERS)
		return out_of_place;
	*pull_at(inbox, inbox->pull_count++) =
		(struct pull){ frame, load_place(body.data + sizeof(uint32_t)), frame->announced,
			       size };
	frame->holders++;
	announce(link, size);
	return NULL;
}

static struct incoming *create(const uint8_t header[DCONN_HEADER_SIZE], size_t size)
{
	struct incoming *frame = malloc(sizeof(*frame));

	if (!frame)
		return NULL;
	*frame = (struct incoming){ .holders = 1, .payload = dconn_blob_create(size) };
	memcpy(frame->header, header, DCONN_HEADER_SIZE);
	if (frame->payload)
		return frame;
	free(frame);
	return NULL;
}

static const char *on_frame(struct link *link, struct bytes body)
{
	struct dconn_host *host = link->transport->host;

	if (link->inbox.current || body.size < FRAME_PREFIX)
		return out_of_place;
	const uint32_t size = load_u32(body.data);
	const uint8_t *header = body.data + sizeof(uint32_t);
	const struct bytes first = { body.data + FRAME_PREFIX, body.size - FRAME_PREFIX };

	if (!size && !first.size) {
		link_deliver(link, header, NULL);
		return NULL;
	}
	if (size > DCONN_MAX_PAYLOAD || !host->admits(host, header))
		return out_of_place;
	link->inbox.current = create(header, size);
	return link->inbox.current ? on_bytes(link, first) : "no memory for a message";
}

static const char *on_packet(struct link *link, const uint8_t *bytes, size_t size)
{
	static const char *(*const parts[])(struct link *, struct bytes) = {
		[PACKET_FRAME] = on_frame,
		[PACKET_BYTES] = on_bytes,
		[PACKET_OFFER] = on_offer,
	};

	if (size < PACKET_PREFIX || bytes[AT_ZERO] ||
	    !outbox_on_counts(&link->outbox, bytes[AT_CREDITS], bytes[AT_PULLED]))
		return out_of_place;
	const uint8_t kind = bytes[AT_KIND];

	if (kind == PACKET_GOODBYE)
		link_on_goodbye(link);
	if (kind == PACKET_GOODBYE || kind == PACKET_COUNTS || link->hung_up)
		return NULL;
	if (kind >= COUNT_OF(parts) || link->inbox.credits_owed == MOST_CREDITS)
		return out_of_place;
	link->inbox.credits_owed++;
	return parts[kind](link, (struct bytes){ bytes + PACKET_PREFIX, size - PACKET_PREFIX });
}

void inbox_on_packet(struct link *link, const uint8_t *bytes, size_t size)
{
	if (link->failed || link->phase == LINK_ENDED)
		return;
	link->phase = LINK_READY;
	work_defer(link);
	const char *why = on_packet(link, bytes, size);

	if (why)
		link_fail(link, why);
}

void inbox_pull(struct link *link)
{
	struct inbox *inbox = &link->inbox;

	for (; inbox->pulls_posted < inbox->pull_count; inbox->pulls_posted++) {
		const struct pull *pull = pull_at(inbox, inbox->pulls_posted);
		struct buffer *buffer = work_take(link, FOR_PULL, pull->size);

		if (!buffer)
			return;
		work_transfer(buffer, IBV_WR_RDMA_READ, pull->place);
	}
}

void inbox_on_pulled(struct link *link, const struct buffer *buffer)
{
	struct inbox *inbox = &link->inbox;
	const struct pull pull = *pull_at(inbox, 0);

	memcpy(pull.frame->payload->bytes + pull.offset, buffer->bytes, pull.size);
	inbox->first_pull = (inbox->first_pull + 1) % MOST_OFFERS;
	inbox->pull_count--;
	inbox->pulls_posted--;
	inbox->pulls_owed++;
	release_frame(link, pull.frame);
}
