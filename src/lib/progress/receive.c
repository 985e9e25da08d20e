#include "lib/progress/receive.h"

#include "lib/core/checksum.h"
#include "lib/peer/offload.h"
#include "lib/peer/send.h"
#include "lib/progress/connect.h"
#include "util/text.h"

static bool is_intact(struct message *message)
{
	return checksum_of(message->payload) == message->checksum;
}

static void write_receipt_if_owed(struct peer *peer)
{
	if (stream_owes_receipt(&peer->stream))
		peer_write_receipt(peer);
}

static bool finish_on_pool(struct peer *peer, struct message *message, bool intact)
{
	const bool changed = stream_mark_checked(&peer->stream, message, intact);

	if (peer->wireup.phase == WIREUP_CONNECTED)
		write_receipt_if_owed(peer);
	return changed;
}

/* With the lock. False if the message could not be kept. */
static bool take_message(struct peer *peer, const struct frame *frame, struct dconn_blob *payload)
{
	static const struct offload_steps steps = { is_intact, finish_on_pool };
	struct message *message;

	if (!stream_hold(&peer->stream, frame, payload, &message))
		return false;
	if (message && !offload_start(peer, message, &steps))
		stream_mark_checked(&peer->stream, message, is_intact(message));
	return true;
}

static void deliver(struct peer *peer, const struct message *message)
{
	const struct dconn_options *options = &peer->dc->options;
	const struct bytes bytes = payload_bytes(message->payload);

	if (message->channel == CHANNEL_USER) {
		if (options->on_message)
			options->on_message(options->context, peer->node, bytes.data, bytes.size);
	} else if (message->payload) {
		peer->dc->hooks->on_message(peer, message->channel, message->payload);
	}
}

static void deliver_all(struct peer *peer, struct message_list *ready)
{
	const struct message *message;

	if (TAILQ_EMPTY(ready))
		return;
	TAILQ_FOREACH(message, ready, by_number)
		deliver(peer, message);
	message_list_free(ready);

	/*
	 * After delivery, because a reply from the callback makes a separate receipt unnecessary.
	 */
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
	struct message_list ready = TAILQ_HEAD_INITIALIZER(ready);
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
