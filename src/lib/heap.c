#include "lib/heap.h"

/* glibc's first threshold. Smaller payloads are no burden. */
#define LEAST_SIZE ((size_t)128 << 10)

void heap_note_traffic(const struct dconn_blob *payload)
{
	static atomic_size_t seen; /* in the whole process, since malloc is */
	void *volatile block;      /* or the compiler would leave out both calls */

	if (!payload || payload->size < LEAST_SIZE || atomic_load(&seen) >= HEAP_BLOCK_SIZE ||
	    atomic_fetch_add(&seen, payload->size) + payload->size < HEAP_BLOCK_SIZE)
		return;
	block = malloc(HEAP_BLOCK_SIZE);
	free(block);
}
