/* Large payloads and large fences ask for huge pages, and small ones do not. */
#include <dconn/backend.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/heap.h"
#include "unit.h"

#define PIECE_SIZE ((size_t)64 << 10)
#define PIECES 64

static bool kernel_has_huge_pages(void)
{
	return access("/sys/kernel/mm/transparent_hugepage", F_OK) == 0;
}

static bool is_advised(const void *address)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	bool is_inside = false, has_flag = false;
	char line[512], *rest;

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps)) {
		uintptr_t first = strtoul(line, &rest, 16);

		if (*rest == '-')
			is_inside = first <= (uintptr_t)address &&
				    (uintptr_t)address < strtoul(rest + 1, NULL, 16);
		else if (is_inside && strncmp(line, "VmFlags:", 8) == 0)
			has_flag = strstr(line, " hg");
	}
	fclose(maps);
	return has_flag;
}

static size_t count_advised_pieces(void)
{
	void *pieces[PIECES];
	size_t count = 0;

	for (size_t i = 0; i < PIECES; i++) {
		pieces[i] = calloc(1, PIECE_SIZE);
		count += is_advised(pieces[i]);
	}
	for (size_t i = 0; i < PIECES; i++)
		free(pieces[i]);
	return count;
}

static void only_a_large_fence_gets_them(void **state)
{
	heap_set_up();
	heap_expect(DCONN_HUGE_PAGE - 1);
	assert_int_equal(count_advised_pieces(), 0);
	heap_expect(PIECES * PIECE_SIZE);
	/* A sanitizer has a malloc of its own. A piece or two may fit into older gaps. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
	assert_int_equal(count_advised_pieces() >= PIECES - 2, kernel_has_huge_pages());
#endif
}

static void only_a_large_payload_gets_them(void **state)
{
	struct dconn_blob *small = dconn_blob_create(DCONN_HUGE_PAGE / 2), *large;

	assert_non_null(small);
	assert_false(is_advised(small->bytes));
	large = dconn_blob_create(DCONN_HUGE_PAGE);
	assert_non_null(large);
	assert_int_equal((uintptr_t)large % DCONN_HUGE_PAGE, 0);
	assert_int_equal(is_advised(large->bytes), kernel_has_huge_pages());
	memset(large->bytes, 1, large->size);
	dconn_blob_release(small);
	dconn_blob_release(large);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_large_payload_gets_them),
		cmocka_unit_test(only_a_large_fence_gets_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
