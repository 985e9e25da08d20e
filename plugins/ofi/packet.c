#include "packet.h"

enum {
	AT_KIND = 0,
	AT_FROM = 1,
	AT_NUMBER = 9,
	AT_SEEN = 17,

	AT_HEADER = PACKET_PREFIX_SIZE,
	AT_PAYLOAD = AT_HEADER + DCONN_HEADER_SIZE,

	AT_SIZE = AT_PAYLOAD,
	AT_ADDRESS = AT_SIZE + 4,
	AT_KEY = AT_ADDRESS + 8,
	OFFER_SIZE = AT_KEY + 8,

	AT_ASKED = PACKET_PREFIX_SIZE,
	AT_TAKEN = AT_ASKED + 8,
	ANSWER_SIZE = AT_TAKEN + 8,
};

size_t packet_encode(const struct packet *packet, uint8_t bytes[PACKET_MAX_SIZE])
{
	bytes[AT_KIND] = (uint8_t)packet->kind;
	store_u64(bytes + AT_FROM, packet->from);
	store_u64(bytes + AT_NUMBER, packet->number);
	store_u64(bytes + AT_SEEN, packet->seen);
	switch (packet->kind) {
	case PACKET_FRAME:
		memcpy(bytes + AT_HEADER, packet->header, DCONN_HEADER_SIZE);
		if (packet->payload.size)
			memcpy(bytes + AT_PAYLOAD, packet->payload.data, packet->payload.size);
		return AT_PAYLOAD + packet->payload.size;
	case PACKET_OFFER:
		memcpy(bytes + AT_HEADER, packet->header, DCONN_HEADER_SIZE);
		store_u32(bytes + AT_SIZE, (uint32_t)packet->payload.size);
		store_u64(bytes + AT_ADDRESS, packet->place.address);
		store_u64(bytes + AT_KEY, packet->place.key);
		return OFFER_SIZE;
	case PACKET_ANSWER:
		store_u64(bytes + AT_ASKED, packet->asked);
		store_u64(bytes + AT_TAKEN, packet->taken);
		return ANSWER_SIZE;
	default:
		return PACKET_PREFIX_SIZE;
	}
}

static bool decode_frame(struct bytes bytes, struct packet *packet)
{
	if (bytes.size < AT_PAYLOAD)
		return false;
	packet->header = bytes.data + AT_HEADER;
	packet->payload = (struct bytes){ bytes.data + AT_PAYLOAD, bytes.size - AT_PAYLOAD };
	return true;
}

static bool decode_offer(struct bytes bytes, struct packet *packet)
{
	if (bytes.size != OFFER_SIZE)
		return false;
	packet->header = bytes.data + AT_HEADER;
	packet->payload.size = load_u32(bytes.data + AT_SIZE);
	packet->place.address = load_u64(bytes.data + AT_ADDRESS);
	packet->place.key = load_u64(bytes.data + AT_KEY);
	return packet->payload.size > PACKET_MAX_PAYLOAD &&
	       packet->payload.size <= DCONN_MAX_PAYLOAD;
}

static bool decode_answer(struct bytes bytes, struct packet *packet)
{
	if (bytes.size != ANSWER_SIZE)
		return false;
	packet->asked = load_u64(bytes.data + AT_ASKED);
	packet->taken = load_u64(bytes.data + AT_TAKEN);
	return true;
}

bool packet_decode(struct bytes bytes, struct packet *packet)
{
	if (bytes.size < PACKET_PREFIX_SIZE || bytes.size > PACKET_MAX_SIZE)
		return false;
	*packet = (struct packet){ .kind = bytes.data[AT_KIND],
				   .from = load_u64(bytes.data + AT_FROM),
				   .number = load_u64(bytes.data + AT_NUMBER),
				   .seen = load_u64(bytes.data + AT_SEEN) };
	switch (packet->kind) {
	case PACKET_FRAME:
		return decode_frame(bytes, packet);
	case PACKET_OFFER:
		return decode_offer(bytes, packet);
	case PACKET_QUERY:
		return bytes.size == PACKET_PREFIX_SIZE;
	case PACKET_ANSWER:
		return decode_answer(bytes, packet);
	default:
		return false;
	}
}
