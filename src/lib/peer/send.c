#include "lib/peer/send.h"

#include "lib/core/checksum.h"
#include "lib/peer/offload.h"

void peer_write_frame(struct peer *peer, struct frame frame, struct dconn_blob *payload)
{
	uint8_t header[DCONN_HEADER_SIZE];

	if (!peer->link)
		return;
	frame.from = peer->dc->options.self;
	frame.proof = peer->our_proof;
	frame_encode(&frame, header);
	peer->route->module.backend->send(peer->link, header, payload);
}

static void write_message(struct peer *peer, const struct message *message)
{
	struct frame frame = { .kind = FRAME_MESSAGE,
			       .channel = message->channel,
			       .ours = message->number,
			       .yours = stream_report(&peer->stream),
			       .checksum = message->checksum };

	peer_write_frame(peer, frame, message->payload);
	peer_start_silence_timer(peer);
}

void peer_write_receipt(struct peer *peer)
{
	struct frame frame = { .kind = FRAME_RECEIPT, .yours = stream_report(&peer->stream) };

	peer_write_frame(peer, frame, NULL);
}

void peer_replay(struct peer *peer)
{
	const struct message *message;

	if (peer->stream.received) /* the last receipt may have been lost with the old link */
		peer_write_receipt(peer);
	TAILQ_FOREACH(message, &peer->stream.unconfirmed, by_number)
		if (message->state == MESSAGE_READY)
			write_message(peer, message);
}

static bool compute_checksum(struct message *message)
{
	message->checksum = checksum_of(message->payload);
	return true;
}

static void dispatch(struct peer *peer, struct message *message)
{
	message->state = MESSAGE_READY;
	if (peer->wireup.phase == WIREUP_CONNECTED)
		write_message(peer, message);
}

static bool finish_on_pool(struct peer *peer, struct message *message, bool succeeded)
{
	dispatch(peer, message);
	return false;
}

/* `checksum` is NULL if it is not computed yet. Only the progress thread may pass NULL. */
static dconn_status send_locked(struct peer *peer, enum channel channel, struct dconn_blob *payload,
				const uint32_t *checksum)
{
	static const struct offload_steps steps = { compute_checksum, finish_on_pool };
	struct message *message;

	if (peer->wireup.phase == WIREUP_FAILED)
		return DCONN_EUNREACH;
	if (channel == CHANNEL_USER && stream_is_full(&peer->stream))
		return DCONN_EFULL;
	message = stream_queue(&peer->stream, channel, payload);
	if (!message)
		return DCONN_ENOMEM;
	if (peer->wireup.phase == WIREUP_INIT)
		peer_post_command(peer, COMMAND_CONNECT);
	if (checksum || !offload_start(peer, message, &steps)) {
		message->checksum = checksum ? *checksum : checksum_of(payload);
		dispatch(peer, message);
	}
	return DCONN_OK;
}

static dconn_status send_to(struct dconn *dc, dconn_node node, enum channel channel,
			    struct dconn_blob *payload, const uint32_t *checksum)
{
	struct peer *peer;
	dconn_status status = peer_look_up(dc, node, &peer);

	if (status != DCONN_OK)
		return status;
	pthread_mutex_lock(&peer->lock);
	status = send_locked(peer, channel, payload, checksum);
	pthread_mutex_unlock(&peer->lock);
	return status;
}

dconn_status peer_send_summed(struct dconn *dc, dconn_node node, enum channel channel,
			      struct dconn_blob *payload, uint32_t checksum)
{
	return send_to(dc, node, channel, payload, &checksum);
}

/* Other threads compute the checksum before they lock, so as not to block the progress thread. */
dconn_status peer_send(struct dconn *dc, dconn_node node, enum channel channel,
		       struct dconn_blob *payload)
{
	if (instance_is_progress_thread(dc))
		return send_to(dc, node, channel, payload, NULL);
	return peer_send_summed(dc, node, channel, payload, checksum_of(payload));
}

bool peer_send_written(struct peer *peer, enum channel channel, struct writer *writer)
{
	const struct bytes bytes = writer_bytes(writer);
	struct dconn_blob *payload = NULL;
	const bool sent = bytes.data &&
			  payload_copy(bytes.data, bytes.size, &payload) == DCONN_OK &&
			  peer_send(peer->dc, peer->node, channel, payload) == DCONN_OK;

	dconn_blob_release(payload);
	writer_free(writer);
	return sent;
}

void peer_probe(struct peer *peer)
{
	/* otherwise the last message is a probe already */
	if (peer->stream.queued == peer->stream.loaded)
		send_locked(peer, CHANNEL_PROBE, NULL, NULL);
}

uint64_t peer_settle(struct peer *peer)
{
	const struct stream *stream = &peer->stream;
	uint64_t awaited = 0;

	pthread_mutex_lock(&peer->lock);
	if (stream_is_pending(stream)) {
		awaited = stream->needed;
		peer_probe(peer);
	}
	if (peer->wireup.phase == WIREUP_CONNECTED && stream->reported < stream->received)
		peer_write_receipt(peer);
	pthread_mutex_unlock(&peer->lock);
	return awaited;
}
