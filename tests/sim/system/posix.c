/* The library's calls for threads, locks and the time. */
#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "record.h"
#include "system/loop.h"
#include "system/replace.h"
#include "system/thread.h"

/* A thread that reads the clock this often in one moment is spinning, and time must pass. */
#define SPIN_READS 16
#define SPIN_STEP (25 * MICROSECOND)

static unsigned locks_held;

/* A thread's id is its number, since no call names a thread of another node. */
REPLACE(pthread_create);
int simulated_pthread_create(pthread_t *id, const pthread_attr_t *attributes,
			     void *(*routine)(void *), void *argument)
{
	struct thread *thread = thread_create(running_node, NULL, argument);

	thread->routine = routine;
	*id = thread->number;
	return 0;
}

REPLACE(pthread_setname_np);
int simulated_pthread_setname_np(pthread_t id, const char *name)
{
	return 0;
}

/* Only dconn_close() joins. The thread runs to its end here, and no time passes. */
REPLACE(pthread_join);
int simulated_pthread_join(pthread_t id, void **result)
{
	struct thread *thread = LIST_FIRST(&running_node->threads);

	while (thread->number != id)
		thread = LIST_NEXT(thread, of_node);
	while (!thread->ended) {
		if (thread->wake.place)
			thread_resume(thread);
		else
			CHECK(loop_run_one(running_node->loop),
			      "n%u joins a thread that never ends", running_node->id);
	}
	return 0;
}

/* No thread is preempted, so a lock that is taken will not come free. */
REPLACE(pthread_mutex_lock);
int simulated_pthread_mutex_lock(pthread_mutex_t *mutex)
{
	CHECK(pthread_mutex_trylock(mutex) == 0, "n%u deadlocks", running_node->id);
	locks_held++;
	return 0;
}

REPLACE(pthread_mutex_unlock);
KEEP_REAL(pthread_mutex_unlock);
int simulated_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	locks_held--;
	return real_pthread_mutex_unlock(mutex);
}

static int wait_until(const pthread_cond_t *condition, pthread_mutex_t *mutex, sim_time until)
{
	struct thread *thread = running_thread;

	CHECK(thread, "n%u waits in a callback, or in a call that should not", running_node->id);
	thread->condition = condition;
	simulated_pthread_mutex_unlock(mutex);
	thread_block(until);
	simulated_pthread_mutex_lock(mutex);
	thread->condition = NULL;
	return now() >= until ? ETIMEDOUT : 0;
}

REPLACE(pthread_cond_wait);
int simulated_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
	return wait_until(condition, mutex, NEVER);
}

REPLACE(pthread_cond_timedwait);
int simulated_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				     const struct timespec *until)
{
	const sim_time local = (sim_time)until->tv_sec * SECOND + (sim_time)until->tv_nsec;

	return wait_until(condition, mutex, local - running_node->clock_offset);
}

REPLACE(pthread_cond_broadcast);
int simulated_pthread_cond_broadcast(pthread_cond_t *condition)
{
	struct thread *thread;

	LIST_FOREACH(thread, &running_node->threads, of_node) {
		if (thread->condition == condition) {
			thread->condition = NULL;
			thread_wake(thread);
		}
	}
	return 0;
}

/* POSIX lets it wake more than one. */
REPLACE(pthread_cond_signal);
int simulated_pthread_cond_signal(pthread_cond_t *condition)
{
	return simulated_pthread_cond_broadcast(condition);
}

static void yield_if_spinning(struct thread *thread)
{
	if (thread->clock_read_at != now())
		thread->clock_reads = 0;
	thread->clock_read_at = now();
	if (++thread->clock_reads >= SPIN_READS && !locks_held)
		thread_block(now() + SPIN_STEP);
}

/* Each node's clock has a zero of its own, and runs on through a pause. */
REPLACE(clock_gettime);
int simulated_clock_gettime(clockid_t clock, struct timespec *time)
{
	sim_time local;

	if (running_thread)
		yield_if_spinning(running_thread);
	local = now() + running_node->clock_offset;
	*time = (struct timespec){ (time_t)(local / SECOND), (long)(local % SECOND) };
	return 0;
}
