#include "lib/core/frame.h"

#include <sodium.h>

enum {
	AT_VERSION = 0,
	AT_KIND = 1,
	AT_CHANNEL = 2,
	AT_ZERO = 3,
	AT_FROM = 4,
	AT_PROOF = 8,
	AT_OURS = 24,
	AT_YOURS = 32,
	AT_CHECKSUM = 40,
};

void frame_encode(const struct frame *frame, uint8_t header[DCONN_HEADER_SIZE])
{
	header[AT_VERSION] = PROTOCOL_VERSION;
	header[AT_KIND] = (uint8_t)frame->kind;
	header[AT_CHANNEL] = (uint8_t)frame->channel;
	header[AT_ZERO] = 0;
	store_u32(header + AT_FROM, frame->from);
	memcpy(header + AT_PROOF, frame->proof.bytes, sizeof(frame->proof.bytes));
	store_u64(header + AT_OURS, frame->ours);
	store_u64(header + AT_YOURS, frame->yours);
	store_u32(header + AT_CHECKSUM, frame->checksum);
}

bool frame_decode(const uint8_t header[DCONN_HEADER_SIZE], struct frame *frame)
{
	if (header[AT_VERSION] != PROTOCOL_VERSION || header[AT_KIND] >= FRAME_KINDS ||
	    header[AT_CHANNEL] >= CHANNELS || header[AT_ZERO])
		return false;
	frame->kind = header[AT_KIND];
	frame->channel = header[AT_CHANNEL];
	frame->from = load_u32(header + AT_FROM);
	memcpy(frame->proof.bytes, header + AT_PROOF, sizeof(frame->proof.bytes));
	frame->ours = load_u64(header + AT_OURS);
	frame->yours = load_u64(header + AT_YOURS);
	frame->checksum = load_u32(header + AT_CHECKSUM);
	return true;
}

dconn_status payload_copy(const void *data, size_t size, struct dconn_blob **payload)
{
	*payload = NULL;
	if (size > DCONN_MAX_MESSAGE)
		return DCONN_ETOOBIG;
	if (!size)
		return DCONN_OK;
	if (!data)
		return DCONN_EINVAL;
	*payload = dconn_blob_create(size);
	if (!*payload)
		return DCONN_ENOMEM;
	memcpy((*payload)->bytes, data, size);
	return DCONN_OK;
}

struct bytes payload_bytes(const struct dconn_blob *payload)
{
	return payload ? (struct bytes){ payload->bytes, payload->size }
		       : (struct bytes){ (const uint8_t *)"", 0 };
}

struct proof proof_create(const uint8_t secret[DCONN_SECRET_SIZE], dconn_node from, dconn_node to,
			  uint64_t from_attempt, uint64_t to_attempt)
{
	const uint64_t link[] = { htobe64(from), htobe64(to), htobe64(from_attempt),
				  htobe64(to_attempt) };
	struct proof proof;

	crypto_generichash(proof.bytes, sizeof(proof.bytes), (const uint8_t *)link, sizeof(link),
			   secret, DCONN_SECRET_SIZE);
	return proof;
}

bool proof_equal(const struct proof *a, const struct proof *b)
{
	return sodium_memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}
