#include "lib/replog/batch.h"

#include <sodium.h>

enum {
	HASH_SIZE = 16,
	AT_NONCE = HASH_SIZE,
	AT_FROM = AT_NONCE + sizeof(uint64_t),
	AT_SIZE = AT_FROM + sizeof(uint32_t),
};

static void encode_header(const struct batch *batch, uint8_t header[BATCH_HEADER_SIZE])
{
	crypto_generichash_state state;

	store_u64(header + AT_NONCE, batch->nonce);
	store_u32(header + AT_FROM, batch->from);
	store_u32(header + AT_SIZE, (uint32_t)batch->records.size);
	crypto_generichash_init(&state, NULL, 0, HASH_SIZE);
	crypto_generichash_update(&state, header + HASH_SIZE, BATCH_HEADER_SIZE - HASH_SIZE);
	crypto_generichash_update(&state, batch->records.data, batch->records.size);
	crypto_generichash_final(&state, header, HASH_SIZE);
}

void batch_encode(const struct batch *batch, uint8_t *into)
{
	encode_header(batch, into);
	if (batch->records.size)
		memcpy(into + BATCH_HEADER_SIZE, batch->records.data, batch->records.size);
}

/*
 * A device may be writing meanwhile, so each field is read once, and the hash checks
 * what was read.
 */
bool batch_decode(struct bytes input, uint64_t nonce, struct batch *batch)
{
	uint8_t header[BATCH_HEADER_SIZE], proper[BATCH_HEADER_SIZE];

	if (input.size < BATCH_HEADER_SIZE)
		return false;
	memcpy(header, input.data, sizeof(header));
	*batch = (struct batch){ load_u64(header + AT_NONCE),
				 load_u32(header + AT_FROM),
				 { input.data + BATCH_HEADER_SIZE, load_u32(header + AT_SIZE) } };
	if (batch->nonce != nonce || batch->records.size > input.size - BATCH_HEADER_SIZE)
		return false;
	encode_header(batch, proper);
	return memcmp(header, proper, sizeof(header)) == 0;
}
