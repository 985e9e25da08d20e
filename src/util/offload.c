#include "util/offload.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/must.h"
#include "util/text.h"

static void *run(void *argument)
{
	struct offload *offload = argument;

	for (struct blocking_call *call;
	     sem_wait(&offload->wake) == 0 && (call = offload->running);) {
		call->run(call);
		offload->running = NULL;
		eventfd_write(offload->done_fd, 1);
	}
	return NULL;
}

static void start_first(struct offload *offload)
{
	offload->running = STAILQ_FIRST(&offload->calls);
	sem_post(&offload->wake);
}

static void submit(struct offload *offload, struct blocking_call *call)
{
	STAILQ_INSERT_TAIL(&offload->calls, call, in_order);
	if (call == STAILQ_FIRST(&offload->calls))
		start_first(offload);
}

/* Blocks until the running call has returned. */
static void finish_first(evutil_socket_t fd, short what, void *argument)
{
	struct offload *offload = argument;
	struct blocking_call *call = STAILQ_FIRST(&offload->calls);
	eventfd_t count;

	if (eventfd_read(offload->done_fd, &count) != 0 || offload->running)
		return;
	STAILQ_REMOVE_HEAD(&offload->calls, in_order);
	if (!STAILQ_EMPTY(&offload->calls))
		start_first(offload);
	call->done(call);
}

bool offload_open(struct offload *offload, const char *name, struct dconn_error *error)
{
	*offload = (struct offload){ submit, .done_fd = eventfd(0, EFD_CLOEXEC) };
	STAILQ_INIT(&offload->calls);
	sem_init(&offload->wake, 0, 0);
	if (offload->done_fd < 0)
		return error_set(error, "cannot start a thread: %s", strerror(errno));
	if (thread_start_and_wait(&offload->thread, name, run, offload, error))
		return true;
	close(offload->done_fd);
	return false;
}

void offload_attach(struct offload *offload, struct event_base *events)
{
	offload->on_done = must(
		event_new(events, offload->done_fd, EV_READ | EV_PERSIST, finish_first, offload));
	event_add(offload->on_done, NULL);
}

void offload_detach(struct offload *offload)
{
	while (!STAILQ_EMPTY(&offload->calls))
		finish_first(-1, 0, offload);
	event_free(offload->on_done);
}

void offload_close(struct offload *offload)
{
	sem_post(&offload->wake);
	pthread_join(offload->thread, NULL);
	close(offload->done_fd);
}
