#include "lib/stream.h"

/* Far below the limits of a queue, so that a full queue always has a receipt on its way. */
#define RECEIPT_MESSAGES 1024
#define RECEIPT_BYTES (1 << 20)
/* Collectives may exceed a queue's limit, but by no such amount. */
#define FURTHEST_AHEAD (UINT64_C(16) * DCONN_QUEUE_MESSAGES)

static size_t size_of(const struct parcel *parcel)
{
	return parcel->payload ? parcel->payload->size : 0;
}

static struct parcel *parcel_create(uint64_t number, enum channel channel,
				    struct dconn_blob *payload)
{
	struct parcel *parcel = malloc(sizeof(*parcel));

	if (parcel)
		*parcel = (struct parcel){ .number = number,
					   .channel = channel,
					   .payload = dconn_blob_hold(payload) };
	return parcel;
}

void parcels_free(struct parcels *parcels)
{
	for (struct parcel *parcel = TAILQ_FIRST(parcels), *next; parcel; parcel = next) {
		next = TAILQ_NEXT(parcel, by_number);
		dconn_blob_release(parcel->payload);
		free(parcel);
	}
	TAILQ_INIT(parcels);
}

static struct parcel *move_first(struct parcels *from, struct parcels *to)
{
	struct parcel *parcel = TAILQ_FIRST(from);

	TAILQ_REMOVE(from, parcel, by_number);
	TAILQ_INSERT_TAIL(to, parcel, by_number);
	return parcel;
}

void stream_init(struct stream *stream)
{
	*stream = (struct stream){ 0 };
	TAILQ_INIT(&stream->unconfirmed);
	TAILQ_INIT(&stream->early);
}

void stream_clear(struct stream *stream)
{
	parcels_free(&stream->unconfirmed);
	parcels_free(&stream->early);
	stream_init(stream);
}

bool stream_is_full(const struct stream *stream)
{
	return stream->queued - stream->confirmed >= DCONN_QUEUE_MESSAGES ||
	       stream->unconfirmed_bytes >= DCONN_QUEUE_BYTES;
}

bool stream_is_pending(const struct stream *stream)
{
	return stream->confirmed < stream->needed;
}

const struct parcel *stream_queue(struct stream *stream, enum channel channel,
				  struct dconn_blob *payload)
{
	struct parcel *parcel = parcel_create(stream->queued, channel, payload);

	if (!parcel)
		return NULL;
	TAILQ_INSERT_TAIL(&stream->unconfirmed, parcel, by_number);
	stream->unconfirmed_bytes += size_of(parcel);
	stream->queued++;
	if (channel != CHANNEL_PROBE)
		stream->needed = stream->queued;
	return parcel;
}

bool stream_confirm(struct stream *stream, uint64_t count)
{
	struct parcels done = TAILQ_HEAD_INITIALIZER(done);

	if (count <= stream->confirmed || count > stream->queued)
		return false;
	for (; stream->confirmed < count; stream->confirmed++)
		stream->unconfirmed_bytes -= size_of(move_first(&stream->unconfirmed, &done));
	parcels_free(&done);
	return true;
}

/* Keeps the list sorted, and each number once. */
static bool hold(struct stream *stream, const struct frame *frame, struct dconn_blob *payload)
{
	struct parcel *before = TAILQ_LAST(&stream->early, parcels), *parcel;

	while (before && before->number > frame->ours)
		before = TAILQ_PREV(before, parcels, by_number);
	if (before && before->number == frame->ours)
		return true;
	parcel = parcel_create(frame->ours, frame->channel, payload);
	if (!parcel)
		return false;
	if (before)
		TAILQ_INSERT_AFTER(&stream->early, before, parcel, by_number);
	else
		TAILQ_INSERT_HEAD(&stream->early, parcel, by_number);
	return true;
}

bool stream_receive(struct stream *stream, const struct frame *frame, struct dconn_blob *payload,
		    struct parcels *ready)
{
	if (frame->ours < stream->received)
		return true;
	if (frame->ours - stream->received > FURTHEST_AHEAD || !hold(stream, frame, payload))
		return false;
	while (!TAILQ_EMPTY(&stream->early) &&
	       TAILQ_FIRST(&stream->early)->number == stream->received) {
		const struct parcel *parcel = move_first(&stream->early, ready);

		stream->received++;
		stream->unreported_bytes += size_of(parcel);
		stream->probed |= parcel->channel == CHANNEL_PROBE;
	}
	return true;
}

bool stream_owes_receipt(const struct stream *stream)
{
	return stream->probed || stream->received - stream->reported >= RECEIPT_MESSAGES ||
	       stream->unreported_bytes >= RECEIPT_BYTES;
}

uint64_t stream_report(struct stream *stream)
{
	stream->reported = stream->received;
	stream->unreported_bytes = 0;
	stream->probed = false;
	return stream->received;
}
