/* An ofi packet. One that is accepted is the only way to write what it holds. */
#include "../../plugins/ofi/packet.h"
#include "parts.h"

static uint8_t encoded[PACKET_MAX_SIZE];

static struct bytes encode(const struct packet *packet)
{
	return (struct bytes){ encoded, packet_encode(packet, encoded) };
}

static void run(struct bytes input)
{
	struct packet packet;

	if (!packet_decode(input, &packet))
		return;
	require(packet.payload.size <= DCONN_MAX_PAYLOAD);
	require(bytes_equal(input, encode(&packet)));
}

static void make_seeds(void)
{
	static const uint8_t header[DCONN_HEADER_SIZE];
	const struct packet packets[] = {
		{ PACKET_FRAME, .header = header, .payload = BYTES(1, 2, 3) },
		{ PACKET_OFFER, .header = header, .payload.size = PACKET_MAX_PAYLOAD + 1 },
		{ PACKET_QUERY, .from = 1, .number = 2, .seen = 3 },
		{ PACKET_ANSWER, .asked = 1, .taken = 2 },
	};

	for (size_t i = 0; i < COUNT_OF(packets); i++) {
		struct packet decoded;

		require(packet_decode(encode(&packets[i]), &decoded));
		sow_bytes(encode(&packets[i]));
	}
}

const struct part frames_ofi = { .run = run, .make_seeds = make_seeds };
