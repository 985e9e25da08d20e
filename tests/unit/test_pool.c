/* The completion pool alone. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "lib/pool/pool.h"
#include "threads.h"
#include "unit.h"

#define JOBS 24
#define SUBMITTERS 4
#define JOBS_PER_SUBMITTER 2000

struct task {
	struct pool_job job;
	sem_t *gate; /* waited for, if not NULL */
	bool fails;

	/* Read these once `runs` is above 0. */
	char thread[16];
	unsigned place; /* among all that ran */
	bool succeeded;
	atomic_uint runs;
};

static atomic_uint places;

static bool work(struct pool_job *job)
{
	struct task *task = CONTAINER_OF(job, struct task, job);

	if (task->gate)
		sem_wait(task->gate);
	pthread_getname_np(pthread_self(), task->thread, sizeof(task->thread));
	task->place = places++;
	return !task->fails;
}

static void done(struct pool_job *job, bool succeeded)
{
	struct task *task = CONTAINER_OF(job, struct task, job);

	task->succeeded = succeeded;
	task->runs++;
}

static dconn_status submit(struct pool *pool, struct task *task)
{
	task->job = (struct pool_job){ .work = work, .done = done };
	return pool_submit(pool, &task->job);
}

static void submit_all(struct pool *pool, struct task tasks[JOBS])
{
	for (unsigned i = 0; i < JOBS; i++)
		assert_ok(submit(pool, &tasks[i]));
}

static void threads_start_on_first_need(void **state)
{
	struct pool *pool = pool_create(2);
	struct task tasks[3] = { 0 };

	assert_eventually(count_pool_threads() == 0);
	for (unsigned i = 0; i < COUNT_OF(tasks); i++) {
		assert_ok(submit(pool, &tasks[i]));
		assert_int_equal(count_pool_threads(), i ? 2 : 1);
	}
	pool_destroy(pool);
	assert_eventually(count_pool_threads() == 0);
}

static void expect_turns(unsigned asked, unsigned threads)
{
	struct pool *pool = pool_create(asked);
	struct task tasks[JOBS] = { 0 };
	char name[32];

	submit_all(pool, tasks);
	pool_destroy(pool);
	for (unsigned i = 0; i < JOBS; i++) {
		snprintf(name, sizeof(name), POOL_THREAD_PREFIX "%u", i % threads);
		assert_string_equal(tasks[i].thread, name);
		assert_true(i < threads || tasks[i].place > tasks[i - threads].place);
	}
}

static void named_threads_are_fed_in_turn_and_keep_their_order(void **state)
{
	expect_turns(3, 3);
}

static void there_is_at_least_one_thread_and_never_many(void **state)
{
	expect_turns(0, 1);
	expect_turns(1000, POOL_MAX_THREADS);
}

static void a_slow_job_holds_up_its_own_queue_alone(void **state)
{
	struct pool *pool = pool_create(2);
	sem_t gate;
	struct task tasks[JOBS] = { { .gate = &gate } };

	sem_init(&gate, 0, 0);
	submit_all(pool, tasks);
	assert_eventually(tasks[JOBS - 1].runs);
	for (unsigned i = 0; i < JOBS; i++)
		assert_int_equal(tasks[i].runs, i % 2);
	sem_post(&gate);
	pool_destroy(pool);
}

static void a_job_that_fails_harms_no_later_job(void **state)
{
	struct pool *pool = pool_create(1);
	struct task tasks[JOBS] = { 0 };

	for (unsigned i = 0; i < JOBS; i++)
		tasks[i].fails = i % 3 == 0;
	submit_all(pool, tasks);
	pool_destroy(pool);
	for (unsigned i = 0; i < JOBS; i++) {
		assert_int_equal(tasks[i].runs, 1);
		assert_int_equal(tasks[i].succeeded, !tasks[i].fails);
	}
}

static void *shut_down(void *pool)
{
	pool_shut_down(pool);
	return NULL;
}

static bool do_nothing(struct pool_job *job)
{
	return true;
}

static void free_job(struct pool_job *job, bool succeeded)
{
	free(job);
}

static bool refuses(struct pool *pool)
{
	struct pool_job *job = malloc(sizeof(*job));

	assert_non_null(job);
	*job = (struct pool_job){ .work = do_nothing, .done = free_job };
	if (pool_submit(pool, job) == DCONN_OK)
		return false;
	free(job);
	return true;
}

static void a_shutdown_drains_the_queues_and_refuses_new_jobs(void **state)
{
	struct pool *pool = pool_create(2);
	sem_t gate;
	struct task tasks[JOBS] = { { .gate = &gate }, { .gate = &gate } }, late = { 0 };
	pthread_t closer;

	sem_init(&gate, 0, 0);
	submit_all(pool, tasks);
	assert_ok(pthread_create(&closer, NULL, shut_down, pool));
	assert_eventually(refuses(pool));
	assert_int_equal(submit(pool, &late), DCONN_ECANCELED);
	assert_int_equal(tasks[JOBS - 1].runs, 0);
	sem_post(&gate);
	sem_post(&gate);
	assert_ok(pthread_join(closer, NULL));
	for (unsigned i = 0; i < JOBS; i++)
		assert_int_equal(tasks[i].runs, 1);
	assert_int_equal(submit(pool, &late), DCONN_ECANCELED);
	pool_destroy(pool);
	assert_int_equal(late.runs, 0);
}

static void a_pool_that_never_ran_refuses_too(void **state)
{
	struct pool *pool = pool_create(2);
	struct task late = { 0 };

	pool_shut_down(pool);
	assert_int_equal(submit(pool, &late), DCONN_ECANCELED);
	pool_destroy(pool);
	assert_int_equal(late.runs, 0);
}

struct submitter {
	pthread_t thread;
	struct pool *pool;
	struct task tasks[JOBS_PER_SUBMITTER];
	dconn_status statuses[JOBS_PER_SUBMITTER];
};

static void *submit_many(void *argument)
{
	struct submitter *submitter = argument;

	for (unsigned i = 0; i < JOBS_PER_SUBMITTER; i++) {
		submitter->statuses[i] = submit(submitter->pool, &submitter->tasks[i]);
		if (i % 100 == 0)
			hold_for_us(200);
	}
	return NULL;
}

static void a_job_that_races_a_shutdown_is_run_or_refused(void **state)
{
	static struct submitter submitters[SUBMITTERS];
	struct pool *pool = pool_create(3);

	for (struct submitter *each = submitters; each < submitters + SUBMITTERS; each++) {
		each->pool = pool;
		assert_ok(pthread_create(&each->thread, NULL, submit_many, each));
	}
	assert_eventually(submitters[0].tasks[JOBS_PER_SUBMITTER / 10].runs);
	pool_shut_down(pool);
	for (struct submitter *each = submitters; each < submitters + SUBMITTERS; each++) {
		assert_ok(pthread_join(each->thread, NULL));
		for (unsigned i = 0; i < JOBS_PER_SUBMITTER; i++)
			assert_int_equal(each->statuses[i],
					 each->tasks[i].runs == 1 ? DCONN_OK : DCONN_ECANCELED);
	}
	pool_destroy(pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_start_on_first_need),
		cmocka_unit_test(named_threads_are_fed_in_turn_and_keep_their_order),
		cmocka_unit_test(there_is_at_least_one_thread_and_never_many),
		cmocka_unit_test(a_slow_job_holds_up_its_own_queue_alone),
		cmocka_unit_test(a_job_that_fails_harms_no_later_job),
		cmocka_unit_test(a_shutdown_drains_the_queues_and_refuses_new_jobs),
		cmocka_unit_test(a_pool_that_never_ran_refuses_too),
		cmocka_unit_test(a_job_that_races_a_shutdown_is_run_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
