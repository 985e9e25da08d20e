#include "util/worker.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/text.h"

/* Enough to accept a connection, read its messages, and see it close. */
#define LAST_ROUNDS 4
/* Of a loop: epoll, a pipe for signals, a timer, and one to wake it. */
#define LOOP_DESCRIPTORS 5

struct event_base *event_loop_create(void)
{
	int trial[LOOP_DESCRIPTORS], count = 0;
	bool has_room;

	while (count < LOOP_DESCRIPTORS && (trial[count] = eventfd(0, EFD_CLOEXEC)) >= 0)
		count++;
	has_room = count == LOOP_DESCRIPTORS;
	while (count)
		close(trial[--count]);
	return has_room ? event_base_new() : NULL;
}

static void on_stop(evutil_socket_t fd, short what, void *events)
{
	eventfd_t count;

	eventfd_read(fd, &count);
	event_base_loopbreak(events);
}

static void *run(void *argument)
{
	struct worker *worker = argument;

	event_base_dispatch(worker->events);
	for (int round = 0; round < LAST_ROUNDS; round++)
		event_base_loop(worker->events, EVLOOP_NONBLOCK | EVLOOP_ONCE);
	return NULL;
}

bool worker_init(struct worker *worker, struct dconn_error *error)
{
	int fd = eventfd(0, EFD_CLOEXEC);

	if (fd >= 0)
		worker->events = event_loop_create();
	if (worker->events)
		worker->stop = event_new(worker->events, fd, EV_READ | EV_PERSIST, on_stop,
					 worker->events);
	if (worker->stop && event_add(worker->stop, NULL) == 0)
		return true;
	error_set(error, "cannot make an event loop: %s", strerror(errno));
	if (fd >= 0 && !worker->stop)
		close(fd);
	return false;
}

bool worker_start(struct worker *worker, const char *name, struct dconn_error *error)
{
	worker->running = thread_start_and_wait(&worker->thread, name, run, worker, error);
	return worker->running;
}

void worker_stop(struct worker *worker)
{
	if (!worker->running)
		return;
	eventfd_write(event_get_fd(worker->stop), 1);
	pthread_join(worker->thread, NULL);
	worker->running = false;
}

void worker_free(struct worker *worker)
{
	if (worker->stop) {
		int fd = event_get_fd(worker->stop);

		event_free(worker->stop);
		close(fd);
	}
	if (worker->events)
		event_base_free(worker->events);
	*worker = (struct worker){ 0 };
}
