#include "arena.h"

#include <stdlib.h>

#include "record.h"

/* One for each request, so that a sanitizer sees their bounds. */
struct block {
	struct block *older;
	max_align_t bytes[];
};

static struct block *newest;

void *or_fail(void *allocated)
{
	if (!allocated)
		fail("the simulator is out of memory");
	return allocated;
}

void *arena_allocate(size_t count, size_t size)
{
	struct block *block = or_fail(calloc(1, sizeof(*block) + count * size));

	block->older = newest;
	newest = block;
	return block->bytes;
}

void arena_clear(void)
{
	while (newest) {
		struct block *older = newest->older;

		free(newest);
		newest = older;
	}
}
