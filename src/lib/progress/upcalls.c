#include "lib/progress/upcalls.h"

#include "lib/progress/connect.h"
#include "lib/progress/receive.h"
#include "util/text.h"

static bool is_greeting(const struct frame *frame)
{
	return frame->kind == FRAME_REPLY || frame->kind == FRAME_ACK;
}

/*
 * The peer that sent this header; NULL if its proof is wrong. Allocates nothing, and takes no lock.
 */
static struct peer *authenticate(struct dconn_host *host, const uint8_t header[DCONN_HEADER_SIZE],
				 struct frame *frame)
{
	const struct route *route = CONTAINER_OF(host, struct route, host);
	struct dconn *dc = route->dc;
	struct peer *peer;
	struct proof proof;

	if (!frame_decode(header, frame) || !peer_is_valid(dc, frame->from))
		return NULL;
	peer = peer_find(dc, frame->from);
	if (!peer || peer->route != route)
		return NULL;
	if (is_greeting(frame))
		proof = proof_create(dc->options.secret, frame->from, dc->options.self, frame->ours,
				     frame->yours);
	else if (peer->link)
		proof = peer->their_proof;
	else
		return NULL;
	return proof_equal(&proof, &frame->proof) ? peer : NULL;
}

bool upcall_admits(struct dconn_host *host, const uint8_t header[DCONN_HEADER_SIZE])
{
	struct frame frame;

	return authenticate(host, header, &frame) != NULL;
}

static bool on_greeting(struct peer *peer, struct dconn_link *link, const struct frame *frame,
			const struct dconn_blob *payload)
{
	struct connect_input input = {
		.event = { frame->kind == FRAME_REPLY ? WIREUP_REPLY : WIREUP_ACK,
			   .theirs = frame->ours, .mine = frame->yours },
		.route_name = "",
		.address = payload_bytes(payload),
		.link = link,
		.why = "",
	};

	return connect_apply(peer, input);
}

/* Any frame with this link's proof shows what the ACK would show, and may arrive before it. */
static void take_as_ack(struct peer *peer)
{
	struct frame ack = { FRAME_ACK, .ours = peer->wireup.theirs, .yours = peer->wireup.mine };

	on_greeting(peer, peer->link, &ack, NULL);
}

bool upcall_received(struct dconn_host *host, struct dconn_link *link,
		     const uint8_t header[DCONN_HEADER_SIZE], struct dconn_blob *payload)
{
	struct frame frame;
	struct peer *peer = authenticate(host, header, &frame);

	if (!peer)
		return false;
	/* On a two-sided link the first frame is a REPLY, and all others are from the same peer. */
	if (link && (frame.kind == FRAME_REPLY ? link->node != DCONN_NO_NODE : link != peer->link))
		return false;
	if (is_greeting(&frame))
		return on_greeting(peer, link, &frame, payload);
	if (peer->wireup.phase == WIREUP_GREETED)
		take_as_ack(peer);
	receive_frame(peer, &frame, payload);
	return true;
}

void upcall_dropped(struct dconn_host *host, struct dconn_link *link, bool reached, const char *why)
{
	const struct route *route = CONTAINER_OF(host, struct route, host);
	struct peer *peer = peer_find(route->dc, link->node);
	struct dconn_error cause;

	error_set(&cause, "%s %s", route->name, why);
	if (reached)
		connect_on(peer, WIREUP_DROPPED, cause.text);
	else
		connect_on_failure(peer, fallback_classify_refusal(peer), cause.text);
}
