#include "lib/peer/stream.h"

/* Far below the limits of a queue, so that a full queue always has a receipt on its way. */
#define RECEIPT_MESSAGES 1024
#define RECEIPT_BYTES (2 << 20)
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

static void parcel_free(struct parcel *parcel)
{
	dconn_blob_release(parcel->payload);
	free(parcel);
}

bool parcel_take_back(struct parcel *parcel)
{
	if (parcel->state == PARCEL_ABANDONED) {
		parcel_free(parcel);
		return false;
	}
	parcel->state = PARCEL_NEW;
	return true;
}

void parcels_free(struct parcels *parcels)
{
	for (struct parcel *parcel = TAILQ_FIRST(parcels), *next; parcel; parcel = next) {
		next = TAILQ_NEXT(parcel, by_number);
		if (parcel->state == PARCEL_LENT)
			parcel->state = PARCEL_ABANDONED;
		else
			parcel_free(parcel);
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
	TAILQ_INIT(&stream->ready);
}

void stream_clear(struct stream *stream)
{
	struct parcels ready = TAILQ_HEAD_INITIALIZER(ready);

	TAILQ_CONCAT(&ready, &stream->ready, by_number);
	stream_destroy(stream);
	stream_init(stream);
	TAILQ_CONCAT(&stream->ready, &ready, by_number);
}

void stream_destroy(struct stream *stream)
{
	parcels_free(&stream->unconfirmed);
	parcels_free(&stream->early);
	parcels_free(&stream->ready);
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

bool stream_is_loaded(const struct stream *stream)
{
	return stream->confirmed < stream->loaded;
}

struct parcel *stream_queue(struct stream *stream, enum channel channel, struct dconn_blob *payload)
{
	struct parcel *parcel = parcel_create(stream->queued, channel, payload);

	if (!parcel)
		return NULL;
	TAILQ_INSERT_TAIL(&stream->unconfirmed, parcel, by_number);
	stream->unconfirmed_bytes += size_of(parcel);
	stream->queued++;
	if (channel != CHANNEL_PROBE)
		stream->loaded = stream->queued;
	if (!channel_is_background(channel))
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
bool stream_hold(struct stream *stream, const struct frame *frame, struct dconn_blob *payload,
		 struct parcel **parcel)
{
	struct parcel *before = TAILQ_LAST(&stream->early, parcels);

	*parcel = NULL;
	if (frame->ours < stream->received)
		return true;
	if (frame->ours - stream->received > FURTHEST_AHEAD)
		return false;
	while (before && before->number > frame->ours)
		before = TAILQ_PREV(before, parcels, by_number);
	if (before && before->number == frame->ours)
		return true;
	*parcel = parcel_create(frame->ours, frame->channel, payload);
	if (!*parcel)
		return false;
	(*parcel)->checksum = frame->checksum;
	if (before)
		TAILQ_INSERT_AFTER(&stream->early, before, *parcel, by_number);
	else
		TAILQ_INSERT_HEAD(&stream->early, *parcel, by_number);
	return true;
}

static bool is_next(const struct stream *stream, const struct parcel *parcel)
{
	return parcel && parcel->number == stream->received && parcel->state == PARCEL_READY;
}

bool stream_judge(struct stream *stream, struct parcel *parcel, bool intact)
{
	const uint64_t before = stream->received;

	if (intact)
		parcel->state = PARCEL_READY;
	else
		stream->corrupt = true;
	while (is_next(stream, TAILQ_FIRST(&stream->early))) {
		const struct parcel *next = move_first(&stream->early, &stream->ready);

		stream->received++;
		stream->unreported_bytes += size_of(next);
		stream->probed |= next->channel == CHANNEL_PROBE;
	}
	return !intact || stream->received != before;
}

/* Dropping all means that other bad messages of the same link cannot cost the next link too. */
bool stream_collect(struct stream *stream, struct parcels *ready)
{
	const bool intact = !stream->corrupt;

	TAILQ_CONCAT(ready, &stream->ready, by_number);
	if (!intact)
		parcels_free(&stream->early);
	stream->corrupt = false;
	return intact;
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
