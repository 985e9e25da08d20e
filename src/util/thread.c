#include "util/thread.h"

#include <signal.h>
#include <string.h>

#include "util/text.h"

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
