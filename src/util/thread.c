#include "util/thread.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

/* On the starter's stack, and gone once `running` is posted. */
struct start {
	void *(*run)(void *argument);
	void *argument;
	sem_t running;
};

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
		  struct dconn_error *error)
{
	sigset_t all, before;
	int result;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	result = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (result != 0)
		return error_set(error, "cannot start a thread: %s", strerror(result));
	pthread_setname_np(*thread, name);
	return true;
}

static void *announce_and_run(void *shared)
{
	struct start *start = shared;
	void *(*run)(void *) = start->run;
	void *argument = start->argument;

	sem_post(&start->running);
	return run(argument);
}

bool thread_start_and_wait(pthread_t *thread, const char *name, void *(*run)(void *),
			   void *argument, struct dconn_error *error)
{
	struct start start = { .run = run, .argument = argument };
	bool started;

	sem_init(&start.running, 0, 0);
	started = thread_start(thread, name, announce_and_run, &start, error);
	if (started)
		TEMP_FAILURE_RETRY(sem_wait(&start.running));
	sem_destroy(&start.running);
	return started;
}
