#include "lib/pool/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "util/text.h"
#include "util/thread.h"

/* A thread, and its queue. */
struct pool_worker {
	pthread_t thread;
	pthread_mutex_t lock; /* guards the fields below */
	pthread_cond_t changed;
	STAILQ_HEAD(, pool_job) jobs;
	bool running, closed;
};

struct pool {
	atomic_uint turn;
	atomic_bool refusing; /* so that all workers refuse from the same moment */
	unsigned count;
	struct pool_worker workers[];
};

/* NULL once the worker is closed and empty. */
static struct pool_job *await_job(struct pool_worker *worker)
{
	struct pool_job *job;

	pthread_mutex_lock(&worker->lock);
	while (!(job = STAILQ_FIRST(&worker->jobs)) && !worker->closed)
		pthread_cond_wait(&worker->changed, &worker->lock);
	if (job)
		STAILQ_REMOVE_HEAD(&worker->jobs, in_order);
	pthread_mutex_unlock(&worker->lock);
	return job;
}

static void *run_thread(void *worker)
{
	struct pool_job *job;

	while ((job = await_job(worker)))
		job->done(job, job->work(job));
	return NULL;
}

struct pool *pool_create(unsigned threads)
{
	const unsigned count = threads > POOL_MAX_THREADS ? POOL_MAX_THREADS
			       : threads                  ? threads
							  : 1;
	struct pool *pool = calloc(1, sizeof(*pool) + count * sizeof(*pool->workers));

	if (!pool)
		return NULL;
	pool->count = count;
	for (struct pool_worker *worker = pool->workers; worker < pool->workers + count; worker++) {
		pthread_mutex_init(&worker->lock, NULL);
		pthread_cond_init(&worker->changed, NULL);
		STAILQ_INIT(&worker->jobs);
	}
	return pool;
}

static bool start_thread(struct pool_worker *worker, unsigned index)
{
	char name[16];

	text_format(name, sizeof(name), "dconn-pool-%u", index);
	worker->running = thread_start(&worker->thread, name, run_thread, worker, NULL);
	return worker->running;
}

dconn_status pool_submit(struct pool *pool, struct pool_job *job)
{
	const unsigned index = atomic_fetch_add(&pool->turn, 1) % pool->count;
	struct pool_worker *worker = &pool->workers[index];
	dconn_status status = DCONN_OK;

	pthread_mutex_lock(&worker->lock);
	if (atomic_load(&pool->refusing))
		status = DCONN_ECANCELED;
	else if (!worker->running && !start_thread(worker, index))
		status = DCONN_ESYSTEM;
	else
		STAILQ_INSERT_TAIL(&worker->jobs, job, in_order);
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
	return status;
}

static void close_thread(struct pool_worker *worker)
{
	bool was_running;

	pthread_mutex_lock(&worker->lock);
	was_running = worker->running;
	worker->running = false;
	worker->closed = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
	if (was_running)
		pthread_join(worker->thread, NULL);
}

void pool_shut_down(struct pool *pool)
{
	atomic_store(&pool->refusing, true);
	for (unsigned i = 0; i < pool->count; i++)
		close_thread(&pool->workers[i]);
}

void pool_destroy(struct pool *pool)
{
	if (!pool)
		return;
	pool_shut_down(pool);
	for (unsigned i = 0; i < pool->count; i++) {
		pthread_cond_destroy(&pool->workers[i].changed);
		pthread_mutex_destroy(&pool->workers[i].lock);
	}
	free(pool);
}
