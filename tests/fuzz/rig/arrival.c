/* What comes from a peer, who holds the secret: seals it, and hands it over as a backend would. */
#include "lib/backend/relay.h"
#include "lib/core/checksum.h"
#include "lib/peer/peer.h"
#include "lib/progress/bypass.h"
#include "node.h"

#define LEDGER_SIZE 1024
/* The rig's own. The relay's frames come as notices. */
#define DIRECT_ROUTES 2

INSTEAD_OF(relay_on_piece);
REAL(relay_on_piece);
INSTEAD_OF(bypass_on_piece);
REAL(bypass_on_piece);

/* The messages for the program that were sealed intact. */
struct ledger {
	uint64_t next[NODES];
	bool incomplete; /* one came in pieces, which the rig does not join */
	size_t count;
	struct entry {
		dconn_node from;
		uint32_t checksum;
		uint64_t number;
	} entries[LEDGER_SIZE];
};

struct ledger *ledger_create(void)
{
	struct ledger *ledger = calloc(1, sizeof(*ledger));

	require(ledger);
	return ledger;
}

static struct dconn_blob *blob_of(struct bytes bytes)
{
	struct dconn_blob *blob;

	require(payload_copy(bytes.data, bytes.size, &blob) == DCONN_OK);
	return blob;
}

static uint32_t checksum_of_bytes(struct bytes bytes)
{
	struct dconn_blob *blob = blob_of(bytes);
	const uint32_t checksum = checksum_of(blob);

	dconn_blob_release(blob);
	return checksum;
}

void ledger_strike(struct ledger *ledger, dconn_node from, struct bytes message)
{
	const uint32_t checksum = checksum_of_bytes(message);
	const uint64_t number = ledger->next[from];
	const struct entry *entry, *earliest = NULL;

	for (entry = ledger->entries; entry < ledger->entries + ledger->count; entry++)
		if (entry->from == from && entry->checksum == checksum && entry->number >= number &&
		    (!earliest || entry->number < earliest->number))
			earliest = entry;
	require(earliest || ledger->incomplete);
	if (earliest)
		ledger->next[from] = earliest->number + 1;
}

static struct peer *find_peer(const struct node *node, dconn_node id)
{
	return peer_is_valid(node->dc, id) ? peer_find(node->dc, id) : NULL;
}

static void prove(const struct node *node, struct frame *frame)
{
	const struct peer *peer = find_peer(node, frame->from);

	if (frame->kind == FRAME_REPLY || frame->kind == FRAME_ACK)
		frame->proof = proof_create(node->dc->options.secret, frame->from, node->id,
					    frame->ours, frame->yours);
	else if (peer)
		frame->proof = peer->their_proof;
}

static void seal(struct node *node, struct frame *frame, struct bytes payload, uint8_t flaws)
{
	struct ledger *ledger = node->ledger;

	prove(node, frame);
	frame->proof.bytes[frame->ours % sizeof(frame->proof.bytes)] ^= flaws & FLAW_PROOF;
	frame->checksum = checksum_of_bytes(payload) ^ (flaws & FLAW_CHECKSUM);
	if (flaws & (FLAW_PROOF | FLAW_CHECKSUM) || frame->kind != FRAME_MESSAGE ||
	    frame->channel != CHANNEL_USER)
		return;
	require(ledger->count < LEDGER_SIZE);
	ledger->entries[ledger->count++] =
		(struct entry){ frame->from, frame->checksum, frame->ours };
}

/* NULL for a one-sided route. */
static struct dconn_link *choose_link(struct node *node, const struct route *route,
				      const struct frame *frame, uint8_t flaws)
{
	const struct peer *peer = find_peer(node, frame->from);

	if (route->module.backend->connect == DCONN_CONNECT_ONE_SIDED)
		return NULL;
	if (peer && peer->link && peer->route == route &&
	    (frame->kind == FRAME_REPLY) == ((flaws & FLAW_LINK) != 0))
		return peer->link;
	return backend_accept(node, route->id);
}

/* The upcall may hang up the link, so only the peer's entry can tell what became of it. */
static void hand_over(struct node *node, struct route *route, struct frame frame,
		      struct bytes bytes, uint8_t flaws)
{
	struct dconn_link *link = choose_link(node, route, &frame, flaws);
	const bool is_new = link && link->node == DCONN_NO_NODE;
	struct dconn_blob *payload = blob_of(bytes);
	uint8_t header[DCONN_HEADER_SIZE];
	bool admitted, fits;

	seal(node, &frame, bytes, flaws);
	frame_encode(&frame, header);
	admitted = route->host.admits(&route->host, header);
	fits = route->host.received(&route->host, link, header, payload);
	require(!(admitted && (flaws & FLAW_PROOF)) && (admitted || !fits));
	dconn_blob_release(payload);
	if (is_new && !fits)
		backend_discard(link);
	else if (link && !fits)
		route->host.dropped(&route->host, link, true, "link: a frame out of place");
}

void arrive_message(struct node *node, dconn_node from, struct reader *body)
{
	const struct peer *peer = find_peer(node, from);
	struct frame frame = { FRAME_MESSAGE, read_u8(body) % CHANNELS, .from = from };

	if (!peer || !peer->link || route_is_relay(peer->route))
		return;
	frame.ours = peer->stream.received;
	frame.yours = peer->stream.queued;
	hand_over(node, peer->route, frame, body->rest, 0);
}

void arrive_frame(struct node *node, dconn_node unused, struct reader *body)
{
	const uint8_t flaws = read_u8(body);
	struct route *route = &node->dc->routes->all[read_u8(body) % DIRECT_ROUTES];
	uint8_t header[DCONN_HEADER_SIZE], again[DCONN_HEADER_SIZE];
	struct frame frame;

	read_raw(body, header, sizeof(header));
	if (body->failed || !route->transport)
		return;
	if (!frame_decode(header, &frame)) {
		require(!route->host.admits(&route->host, header));
		require(!route->host.received(&route->host, NULL, header, NULL));
		return;
	}
	frame_encode(&frame, again);
	require(memcmp(header, again, sizeof(header)) == 0);
	hand_over(node, route, frame, body->rest, flaws);
}

void arrive_notice(struct node *node, dconn_node unused, struct reader *body)
{
	const dconn_status status =
		dconn_sideband_input(node->dc, body->rest.data, body->rest.size);

	require(status == DCONN_OK || status == DCONN_EINVAL);
}

/* Returns a copy of the piece's bytes to free. Without a link, the proof is of the frame's number.
 */
static uint8_t *seal_piece(struct node *node, const struct control_msg *piece)
{
	uint8_t *bytes = bytes_copy(piece->bytes);
	struct bytes payload;
	struct frame frame;

	if (piece->bytes.size < DCONN_HEADER_SIZE || !frame_decode(bytes, &frame))
		return bytes;
	payload =
		(struct bytes){ bytes + DCONN_HEADER_SIZE, piece->bytes.size - DCONN_HEADER_SIZE };
	if (payload.size == piece->number) {
		seal(node, &frame, payload, 0);
	} else {
		prove(node, &frame);
		node->ledger->incomplete = true;
	}
	if (piece->kind == CONTROL_BYPASS)
		frame.proof =
			proof_create(node->dc->options.secret, frame.from, node->id, 0, frame.ours);
	frame_encode(&frame, bytes);
	return bytes;
}

/* Sealed only now, when the notice has been decoded and those before it have had their effect. */
bool instead_of_relay_on_piece(struct dconn *dc, dconn_node from, const struct control_msg *piece)
{
	uint8_t *bytes = seal_piece(dc->options.context, piece);
	struct control_msg sealed = *piece;
	bool kept;

	sealed.bytes.data = bytes;
	kept = real_relay_on_piece(dc, from, &sealed);
	free(bytes);
	return kept;
}

void instead_of_bypass_on_piece(struct peer *peer, const struct control_msg *piece)
{
	uint8_t *bytes = seal_piece(peer->dc->options.context, piece);
	struct control_msg sealed = *piece;

	sealed.bytes.data = bytes;
	real_bypass_on_piece(peer, &sealed);
	free(bytes);
}
