#include "lib/pool/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "util/text.h"
#include "util/thread.h"

/* A thread, and its queue. */
struct lane {
	pthread_t thread;
	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t changed;
	STAILQ_HEAD(, pool_job) jobs;
	bool running, closed;
};

struct pool {
	atomic_uint turn;
	atomic_bool refusing; /* so that all lanes refuse from the same moment */
	unsigned count;
	struct lane lanes[];
};

/* NULL once the lane is closed and empty. */
static struct pool_job *await_job(struct lane *lane)
{
	struct pool_job *job;

	pthread_mutex_lock(&lane->lock);
	while (!(job = STAILQ_FIRST(&lane->jobs)) && !lane->closed)
		pthread_cond_wait(&lane->changed, &lane->lock);
	if (job)
		STAILQ_REMOVE_HEAD(&lane->jobs, in_order);
	pthread_mutex_unlock(&lane->lock);
	return job;
}

static void *run_lane(void *lane)
{
	struct pool_job *job;

	while ((job = await_job(lane)))
		job->done(job, job->work(job));
	return NULL;
}

struct pool *pool_create(unsigned threads)
{
	const unsigned count = threads > POOL_MAX_THREADS ? POOL_MAX_THREADS
			       : threads                  ? threads
							  : 1;
	struct pool *pool = calloc(1, sizeof(*pool) + count * sizeof(*pool->lanes));

	if (!pool)
		return NULL;
	pool->count = count;
	for (struct lane *lane = pool->lanes; lane < pool->lanes + count; lane++) {
		pthread_mutex_init(&lane->lock, NULL);
		pthread_cond_init(&lane->changed, NULL);
		STAILQ_INIT(&lane->jobs);
	}
	return pool;
}

static bool start_lane(struct lane *lane, unsigned index)
{
	char name[16];

	text_format(name, sizeof(name), "dconn-pool-%u", index);
	lane->running = thread_start(&lane->thread, name, run_lane, lane, NULL);
	return lane->running;
}

dconn_status pool_submit(struct pool *pool, struct pool_job *job)
{
	const unsigned index = atomic_fetch_add(&pool->turn, 1) % pool->count;
	struct lane *lane = &pool->lanes[index];
	dconn_status status = DCONN_OK;

	pthread_mutex_lock(&lane->lock);
	if (atomic_load(&pool->refusing))
		status = DCONN_ECANCELED;
	else if (!lane->running && !start_lane(lane, index))
		status = DCONN_ESYSTEM;
	else
		STAILQ_INSERT_TAIL(&lane->jobs, job, in_order);
	pthread_mutex_unlock(&lane->lock);
	pthread_cond_signal(&lane->changed);
	return status;
}

static void close_lane(struct lane *lane)
{
	bool was_running;

	pthread_mutex_lock(&lane->lock);
	was_running = lane->running;
	lane->running = false;
	lane->closed = true;
	pthread_mutex_unlock(&lane->lock);
	pthread_cond_signal(&lane->changed);
	if (was_running)
		pthread_join(lane->thread, NULL);
}

void pool_shut_down(struct pool *pool)
{
	atomic_store(&pool->refusing, true);
	for (unsigned i = 0; i < pool->count; i++)
		close_lane(&pool->lanes[i]);
}

void pool_destroy(struct pool *pool)
{
	if (!pool)
		return;
	pool_shut_down(pool);
	for (unsigned i = 0; i < pool->count; i++) {
		pthread_cond_destroy(&pool->lanes[i].changed);
		pthread_mutex_destroy(&pool->lanes[i].lock);
	}
	free(pool);
}
