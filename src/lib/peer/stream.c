#include "lib/peer/stream.h"

/* Far below the limits of a queue, so that a full queue always has a receipt on its way. */
#define RECEIPT_MESSAGES 1024
#define RECEIPT_BYTES (2 << 20)
/* How far out of order a message may be. Collectives may exceed a queue's limit, but not so far. */
#define FURTHEST_AHEAD (UINT64_C(16) * DCONN_QUEUE_MESSAGES)

static size_t size_of(const struct message *message)
{
	return message->payload ? message->payload->size : 0;
}

static struct message *message_create(uint64_t number, enum channel channel,
				      struct dconn_blob *payload)
{
	struct message *message = malloc(sizeof(*message));

	if (message)
		*message = (struct message){ .number = number,
					     .channel = channel,
					     .payload = dconn_blob_hold(payload) };
	return message;
}

static void message_free(struct message *message)
{
	dconn_blob_release(message->payload);
	free(message);
}

bool message_end_offload(struct message *message)
{
	if (message->state == MESSAGE_ABANDONED) {
		message_free(message);
		return false;
	}
	message->state = MESSAGE_NEW;
	return true;
}

void message_list_free(struct message_list *messages)
{
	for (struct message *message = TAILQ_FIRST(messages), *next; message; message = next) {
		next = TAILQ_NEXT(message, by_number);
		if (message->state == MESSAGE_OFFLOADED)
			message->state = MESSAGE_ABANDONED;
		else
			message_free(message);
	}
	TAILQ_INIT(messages);
}

static struct message *move_first(struct message_list *from, struct message_list *to)
{
	struct message *message = TAILQ_FIRST(from);

	TAILQ_REMOVE(from, message, by_number);
	TAILQ_INSERT_TAIL(to, message, by_number);
	return message;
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
	struct message_list ready = TAILQ_HEAD_INITIALIZER(ready);

	TAILQ_CONCAT(&ready, &stream->ready, by_number);
	stream_destroy(stream);
	stream_init(stream);
	TAILQ_CONCAT(&stream->ready, &ready, by_number);
}

void stream_destroy(struct stream *stream)
{
	message_list_free(&stream->unconfirmed);
	message_list_free(&stream->early);
	message_list_free(&stream->ready);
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

struct message *stream_queue(struct stream *stream, enum channel channel,
			     struct dconn_blob *payload)
{
	struct message *message = message_create(stream->queued, channel, payload);

	if (!message)
		return NULL;
	TAILQ_INSERT_TAIL(&stream->unconfirmed, message, by_number);
	stream->unconfirmed_bytes += size_of(message);
	stream->queued++;
	if (channel != CHANNEL_PROBE)
		stream->loaded = stream->queued;
	if (!channel_is_background(channel))
		stream->needed = stream->queued;
	return message;
}

bool stream_confirm(struct stream *stream, uint64_t count)
{
	struct message_list done = TAILQ_HEAD_INITIALIZER(done);

	if (count <= stream->confirmed || count > stream->queued)
		return false;
	for (; stream->confirmed < count; stream->confirmed++)
		stream->unconfirmed_bytes -= size_of(move_first(&stream->unconfirmed, &done));
	message_list_free(&done);
	return true;
}

/* Keeps `early` sorted by number, with no duplicates. */
bool stream_hold(struct stream *stream, const struct frame *frame, struct dconn_blob *payload,
		 struct message **message)
{
	struct message *before = TAILQ_LAST(&stream->early, message_list);

	*message = NULL;
	if (frame->ours < stream->received)
		return true;
	if (frame->ours - stream->received > FURTHEST_AHEAD)
		return false;
	while (before && before->number > frame->ours)
		before = TAILQ_PREV(before, message_list, by_number);
	if (before && before->number == frame->ours)
		return true;
	*message = message_create(frame->ours, frame->channel, payload);
	if (!*message)
		return false;
	(*message)->checksum = frame->checksum;
	if (before)
		TAILQ_INSERT_AFTER(&stream->early, before, *message, by_number);
	else
		TAILQ_INSERT_HEAD(&stream->early, *message, by_number);
	return true;
}

static bool is_next(const struct stream *stream, const struct message *message)
{
	return message && message->number == stream->received && message->state == MESSAGE_READY;
}

bool stream_mark_checked(struct stream *stream, struct message *message, bool intact)
{
	const uint64_t before = stream->received;

	if (intact)
		message->state = MESSAGE_READY;
	else
		stream->corrupt = true;
	while (is_next(stream, TAILQ_FIRST(&stream->early))) {
		const struct message *next = move_first(&stream->early, &stream->ready);

		stream->received++;
		stream->unreported_bytes += size_of(next);
		stream->probed |= next->channel == CHANNEL_PROBE;
	}
	return !intact || stream->received != before;
}

void stream_take_intact(struct stream *stream, const struct frame *frame,
			struct dconn_blob *payload)
{
	struct message_list replaced = TAILQ_HEAD_INITIALIZER(replaced);
	struct message *message = TAILQ_FIRST(&stream->early);

	if (message && message->number == frame->ours)
		move_first(&stream->early, &replaced);
	message_list_free(&replaced);
	if (stream_hold(stream, frame, payload, &message) && message)
		stream_mark_checked(stream, message, true);
}

/* Drops all of `early`, so that more bad messages from the same link cannot break the next link. */
bool stream_collect(struct stream *stream, struct message_list *ready)
{
	const bool intact = !stream->corrupt;

	TAILQ_CONCAT(ready, &stream->ready, by_number);
	if (!intact)
		message_list_free(&stream->early);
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
