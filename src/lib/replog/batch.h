/*
 * What a leader writes into a follower's inbox, one after another:
 *
 *   hash (16)  nonce (8)  from (4)  size (4)  records
 *
 * The hash covers the rest, so a batch counts only once all of it has landed, in whatever order.
 * The nonce is that of the grant, so what earlier grants left in the inbox never counts.
 */
#ifndef DCONN_LIB_REPLOG_BATCH_H
#define DCONN_LIB_REPLOG_BATCH_H

#include "lib/replog/store.h"

#define BATCH_HEADER_SIZE 32

struct batch {
	uint64_t nonce;
	uint32_t from; /* the index of its first record */
	struct bytes records;
};

static inline size_t batch_size(const struct batch *batch)
{
	return BATCH_HEADER_SIZE + batch->records.size;
}

/*
 * Room for all batches of one grant. Each entry comes once, and only the first batch is
 * ever empty.
 */
static inline size_t inbox_size(uint32_t capacity)
{
	return BATCH_HEADER_SIZE + capacity * (BATCH_HEADER_SIZE + MOST_RECORD_SIZE);
}

/* `into` has room for batch_size(). */
void batch_encode(const struct batch *batch, uint8_t *into);
/* Whether `input` begins with a whole batch for this nonce. Its records are not checked. */
bool batch_decode(struct bytes input, uint64_t nonce, struct batch *batch);

#endif
