#include "heap.h"

#include <event2/event.h>

#include "fuzz.h"

#define MOST_BLOCKS 65536

INSTEAD_OF(calloc);
REAL(calloc);
INSTEAD_OF(realloc);
REAL(realloc);
INSTEAD_OF(free);
REAL(free);

static bool is_tracking;
static void *blocks[MOST_BLOCKS];
static size_t block_count;

void *heap_note(void *block)
{
	if (is_tracking && block) {
		require(block_count < MOST_BLOCKS);
		blocks[block_count++] = block;
	}
	return block;
}

static void forget(const void *block)
{
	for (size_t i = block_count; block && i-- > 0;) {
		if (blocks[i] == block) {
			blocks[i] = blocks[--block_count];
			return;
		}
	}
}

void *instead_of_calloc(size_t count, size_t size)
{
	return heap_note(real_calloc(count, size));
}

void *instead_of_realloc(void *block, size_t size)
{
	forget(block);
	return heap_note(real_realloc(block, size));
}

void instead_of_free(void *block)
{
	forget(block);
	real_free(block);
}

void heap_track(void)
{
	is_tracking = true;
	event_set_mem_functions(malloc, instead_of_realloc, instead_of_free);
}

void heap_free_tracked(void)
{
	is_tracking = false;
	event_set_mem_functions(NULL, NULL, NULL);
	while (block_count)
		real_free(blocks[--block_count]);
}
