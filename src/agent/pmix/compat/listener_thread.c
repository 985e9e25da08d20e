#include "agent/pmix/compat/listener_thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/pmix/compat/shift.h"

static pthread_t progress_thread;
static sem_t noted;
static bool knows_progress_thread;

static void note_thread(pmix_status_t status, void *context)
{
	progress_thread = pthread_self();
	sem_post(&noted);
}

void listener_thread_init(void)
{
	sem_init(&noted, 0, 0);
	shift_to_pmix(note_thread, NULL);
	TEMP_FAILURE_RETRY(sem_wait(&noted));
	knows_progress_thread = !pthread_equal(progress_thread, pthread_self());
}

static bool is_listener_thread(void)
{
	return knows_progress_thread && !pthread_equal(pthread_self(), progress_thread);
}

/* Returns the socket's new descriptor, which serves even if the old one could not be replaced. */
static int move_socket(int listener)
{
	const int moved = fcntl(listener, F_DUPFD_CLOEXEC, 0);
	const int readable = moved < 0 ? -1 : eventfd(1, EFD_CLOEXEC);

	if (readable >= 0) {
		dup3(readable, listener, O_CLOEXEC);
		close(readable);
	}
	return moved < 0 ? listener : moved;
}

int listener_thread_await(int listener)
{
	static int moved = -1; /* the listener thread's */

	if (!is_listener_thread())
		return listener;
	if (moved < 0)
		moved = move_socket(listener);
	poll(&(struct pollfd){ moved, POLLIN, 0 }, 1, -1);
	return moved;
}

static void note_passed(pmix_status_t status, void *context)
{
	sem_post(&noted);
}

void listener_thread_let_pass(void)
{
	if (!is_listener_thread())
		return;
	shift_to_pmix(note_passed, NULL);
	TEMP_FAILURE_RETRY(sem_wait(&noted));
}
