/* A worker's host may fork at once, so the thread must be past its start when the call returns. */
#include <poll.h>
#include <stdatomic.h>

#include "unit.h"
#include "util/worker.h"

#define SLOW_START_MS 100

typedef void *thread_fn(void *argument);

/* The linker's --wrap gives these two their meaning. */
int real_create(pthread_t *thread, const pthread_attr_t *attributes, thread_fn *run,
		void *argument) __asm__("__real_pthread_create");
int slow_create(pthread_t *thread, const pthread_attr_t *attributes, thread_fn *run,
		void *argument) __asm__("__wrap_pthread_create");

static thread_fn *wanted;
static atomic_int threads_past_start;

static void *start_slowly(void *argument)
{
	poll(NULL, 0, SLOW_START_MS);
	threads_past_start++;
	return wanted(argument);
}

int slow_create(pthread_t *thread, const pthread_attr_t *attributes, thread_fn *run, void *argument)
{
	wanted = run;
	return real_create(thread, attributes, start_slowly, argument);
}

static void each_start_waits_for_its_thread(void **state)
{
	struct worker worker = { 0 };

	assert_true(worker_init(&worker, NULL));
	for (int starts = 1; starts <= 2; starts++) {
		int past_start;

		assert_true(worker_start(&worker, "worker", NULL));
		past_start = threads_past_start;
		worker_stop(&worker);
		assert_int_equal(past_start, starts);
	}
	worker_free(&worker);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_start_waits_for_its_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
