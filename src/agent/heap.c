#include "agent/heap.h"

#include <dconn/backend.h>
#include <malloc.h>
#include <sys/mman.h>

#define KEPT_HEAP (16 << 20)
/* With its filler it stays below KEPT_HEAP, so it comes from the heap and is kept there. */
#define ADVISED_SIZE (KEPT_HEAP - 2 * DCONN_HUGE_PAGE)

/*
 * Freed memory is kept. A fallback loads UCX while other threads allocate, and its hooks move the
 * heap's end behind malloc's back, so they stay off.
 */
void heap_set_up(void)
{
	setenv("UCX_MEM_MMAP_HOOK_MODE", "none", false);
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP);
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
}

/*
 * Asks for huge pages at the end of this thread's heap. The filler is never touched or freed: it
 * makes the next allocation begin on the first of them.
 */
void heap_expect(size_t size)
{
	static _Thread_local char *volatile filler;
	size_t gap;
	char *block, *shrunk;

	if (filler || size < DCONN_HUGE_PAGE)
		return;
	block = malloc(DCONN_HUGE_PAGE + ADVISED_SIZE);
	if (!block)
		return;
	gap = DCONN_HUGE_PAGE - (uintptr_t)block % DCONN_HUGE_PAGE;
	madvise(block + gap, ADVISED_SIZE, MADV_HUGEPAGE);
	shrunk = realloc(block, gap);
	filler = shrunk ? shrunk : block;
}
