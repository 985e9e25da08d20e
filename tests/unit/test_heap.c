/*
 * Heavy traffic reuses its memory. A sanitizer has a malloc of its own, which keeps no
 * such count.
 */
#include <malloc.h>

#include "lib/heap.h"
#include "unit.h"

#define WINDOW 8
#define SIZE ((size_t)1 << 20)

/* Returns how much free memory malloc keeps afterwards. */
static size_t pass_window(void)
{
	struct dconn_blob *payloads[WINDOW];

	for (size_t i = 0; i < WINDOW; i++) {
		payloads[i] = dconn_blob_create(SIZE);
		assert_non_null(payloads[i]);
		heap_note_traffic(payloads[i]);
	}
	for (size_t i = 0; i < WINDOW; i++)
		dconn_blob_release(payloads[i]);
	return mallinfo2().fordblks;
}

static void memory_is_kept_only_once_traffic_is_heavy(void **state)
{
	assert_true(pass_window() < SIZE);
	for (size_t passed = 0; passed < HEAP_BLOCK_SIZE; passed += WINDOW * SIZE)
		pass_window();
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
	assert_true(pass_window() >= WINDOW * SIZE);
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_is_kept_only_once_traffic_is_heavy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
