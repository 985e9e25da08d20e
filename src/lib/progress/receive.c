#include "lib/progress/receive.h"

#include "lib/core/checksum.h"
#include "lib/progress/connect.h"
#include "lib/peer/offload.h"
#include "util/text.h"
#include "lib/peer/send.h"

static bool is_intact(struct parcel *parcel)
{
	return checksum_of(parcel->payload) == parcel->checksum;
}

static void write_receipt_if_owed(struct peer *peer)
{
	if (stream_owes_receipt(&peer->stream))
		peer_write_receipt(peer);
}

static bool finish_on_pool(struct peer *peer, struct parcel *parcel, bool intact)
{
	const bool is_news = stream_judge(&peer->stream, parcel, intact);

	if (peer->wireup.phase == WIREUP_CONNECTED)
		write_receipt_if_owed(peer);
	return is_news;
}

/* With the lock. False if the message could not be kept. */
static bool take_message(struct peer *peer, const struct frame *frame, struct dconn_blob *payload)
{
	static const struct offload_steps steps = { is_intact, finish_on_pool };
	struct parcel *parcel;

	if (!stream_hold(&peer->stream, frame, payload, &parcel))
		return false;
	if (parcel && !offload_start(peer, parcel, &steps))
		stream_judge(&peer->stream, parcel, is_intact(parcel));
	return true;
}

static void deliver(struct peer *peer, const struct parcel *parcel)
{
	const struct dconn_options *options = &peer->dc->options;
	const struct bytes bytes = payload_bytes(parcel->payload);

	if (parcel->channel == CHANNEL_USER) {
		if (options->on_message)
			options->on_message(options->context, peer->node, bytes.data, bytes.size);
	} else if (parcel->payload) {
		peer->dc->hooks->on_message(peer, parcel->channel, parcel->payload);
	}
}

static void deliver_all(struct peer *peer, struct parcels *ready)
{
	const struct parcel *parcel;

	if (TAILQ_EMPTY(ready))
		return;
	TAILQ_FOREACH(parcel, ready, by_number)
		deliver(peer, parcel);
	parcels_free(ready);

	/* After delivery, because an answer carries the receipt for free. */
	pthread_mutex_lock(&peer->lock);
	if (peer->wireup.phase == WIREUP_CONNECTED)
		write_receipt_if_owed(peer);
	pthread_mutex_unlock(&peer->lock);
}

static void drop_link(struct peer *peer, const char *reason)
{
	struct dconn_error why;

	if (!peer->link)
		return;
	error_set(&why, "%s link: %s", peer->route->name, reason);
	connect_on(peer, WIREUP_DROPPED, why.text);
}

void receive_catch_up(struct peer *peer)
{
	struct parcels ready = TAILQ_HEAD_INITIALIZER(ready);
	bool intact;

	pthread_mutex_lock(&peer->lock);
	intact = stream_collect(&peer->stream, &ready);
	pthread_mutex_unlock(&peer->lock);
	deliver_all(peer, &ready);
	if (!intact)
		drop_link(peer, "a message had a bad checksum");
}

void receive_frame(struct peer *peer, const struct frame *frame, struct dconn_blob *payload)
{
	bool confirmed, kept;

	pthread_mutex_lock(&peer->lock);
	confirmed = stream_confirm(&peer->stream, frame->yours);
	kept = frame->kind != FRAME_MESSAGE || take_message(peer, frame, payload);
	pthread_mutex_unlock(&peer->lock);
	receive_catch_up(peer);
	if (confirmed)
		connect_on_confirmed(peer);
	if (!kept)
		drop_link(peer, "no memory for a message");
}
