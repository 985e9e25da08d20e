#include "lib/progress/bypass.h"

#include "lib/progress/connect.h"
#include "lib/progress/receive.h"

/* There is no link whose attempts could be named, so the proof is of the message's number. */
static struct proof proof_for(const struct dconn *dc, dconn_node from, dconn_node to,
			      uint64_t number)
{
	return proof_create(dc->options.secret, from, to, 0, number);
}

static bool send_one(struct peer *peer, const struct message *message, uint64_t received)
{
	const dconn_node self = peer->dc->options.self;
	const struct frame frame = { FRAME_MESSAGE,
				     message->channel,
				     self,
				     proof_for(peer->dc, self, peer->node, message->number),
				     .ours = message->number,
				     .yours = received };
	uint8_t header[DCONN_HEADER_SIZE];

	frame_encode(&frame, header);
	return control_send_frame(peer->dc, peer->node, CONTROL_BYPASS, header, message->payload);
}

/* Other threads only append to the list, so a message stays while the lock is released. */
bool bypass_send(struct peer *peer)
{
	struct stream *stream = &peer->stream;
	const struct message *message;
	bool is_sent = true;

	pthread_mutex_lock(&peer->lock);
	for (message = TAILQ_FIRST(&stream->unconfirmed);
	     is_sent && message && message->number < stream->needed;
	     message = TAILQ_NEXT(message, by_number)) {
		const uint64_t received = stream->received;

		if (message->number < stream->bypassed)
			continue;
		pthread_mutex_unlock(&peer->lock);
		is_sent = send_one(peer, message, received);
		pthread_mutex_lock(&peer->lock);
		if (is_sent)
			stream->bypassed = message->number + 1;
	}
	pthread_mutex_unlock(&peer->lock);
	return is_sent;
}

static bool is_authentic(const struct peer *peer, const struct control_msg *piece,
			 struct frame *frame)
{
	struct proof proof;

	if (piece->bytes.size < DCONN_HEADER_SIZE || !frame_decode(piece->bytes.data, frame))
		return false;
	proof = proof_for(peer->dc, peer->node, peer->dc->options.self, frame->ours);
	return frame->kind == FRAME_MESSAGE && proof_equal(&proof, &frame->proof);
}

void bypass_on_piece(struct peer *peer, const struct control_msg *piece)
{
	struct frame frame;
	bool is_confirmed;

	if (peer->wireup.phase == WIREUP_FAILED || !is_authentic(peer, piece, &frame) ||
	    control_assemble(&peer->bypassing, piece) != ASSEMBLY_WHOLE)
		return;
	pthread_mutex_lock(&peer->lock);
	is_confirmed = stream_confirm(&peer->stream, frame.yours);
	stream_take_intact(&peer->stream, &frame, peer->bypassing);
	pthread_mutex_unlock(&peer->lock);
	dconn_blob_release(peer->bypassing);
	peer->bypassing = NULL;
	receive_catch_up(peer);
	if (is_confirmed)
		connect_on_confirmed(peer);
}
