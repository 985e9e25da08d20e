/* Blocking calls: their thread, their order, and the loop that goes on meanwhile. */
#include <event2/event.h>

#include "../unit/unit.h"
#include "util/offload.h"

#define CALLS 100

struct numbered_call {
	struct blocking_call call;
	unsigned ran_as;
	pthread_t ran_on;
	bool submits_next;
};

static struct event_base *events;
static struct offload offload;
static struct numbered_call calls[CALLS];
static sem_t may_return;
static unsigned run_count, done_count; /* the other thread's, and the loop's */
static pthread_t loop_thread;

static void run(struct blocking_call *call)
{
	struct numbered_call *numbered = CONTAINER_OF(call, struct numbered_call, call);

	sem_wait(&may_return);
	numbered->ran_as = run_count++;
	numbered->ran_on = pthread_self();
}

static void done(struct blocking_call *call)
{
	struct numbered_call *numbered = CONTAINER_OF(call, struct numbered_call, call);

	assert_true(pthread_equal(pthread_self(), loop_thread));
	assert_false(pthread_equal(numbered->ran_on, loop_thread));
	assert_ptr_equal(numbered, &calls[done_count]);
	assert_int_equal(numbered->ran_as, done_count++);
	if (numbered->submits_next)
		offload.submit(&offload, &numbered[1].call);
}

static int set_up(void **state)
{
	for (unsigned i = 0; i < CALLS; i++)
		calls[i] = (struct numbered_call){ .call = { run, .done = done } };
	run_count = done_count = 0;
	loop_thread = pthread_self();
	events = event_base_new();
	assert_ok(sem_init(&may_return, 0, 0));
	assert_true(offload_open(&offload, "test", NULL));
	offload_attach(&offload, events);
	return 0;
}

static int tear_down(void **state)
{
	offload_close(&offload);
	event_base_free(events);
	return sem_destroy(&may_return);
}

static void let_calls_return(evutil_socket_t fd, short what, void *unused)
{
	assert_int_equal(done_count, 0);
	for (unsigned i = 0; i < CALLS; i++)
		sem_post(&may_return);
}

static void the_loop_runs_while_a_call_blocks_and_calls_end_in_order(void **state)
{
	for (unsigned i = 0; i < CALLS; i++)
		offload.submit(&offload, &calls[i].call);
	assert_ok(event_base_once(events, -1, EV_TIMEOUT, let_calls_return, NULL, NULL));
	while (done_count < CALLS)
		assert_ok(event_base_loop(events, EVLOOP_ONCE));
	offload_detach(&offload);
}

static void detaching_finishes_all_calls_even_those_submitted_meanwhile(void **state)
{
	let_calls_return(-1, 0, NULL);
	for (unsigned i = CALLS / 2 - 1; i < CALLS - 1; i++)
		calls[i].submits_next = true;
	for (unsigned i = 0; i < CALLS / 2; i++)
		offload.submit(&offload, &calls[i].call);
	offload_detach(&offload);
	assert_int_equal(done_count, CALLS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_loop_runs_while_a_call_blocks_and_calls_end_in_order),
		TEST(detaching_finishes_all_calls_even_those_submitted_meanwhile),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
