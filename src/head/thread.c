#include "head/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "config/limits.h"
#include "head/head.h"
#include "util/clock.h"
#include "util/process.h"
#include "util/text.h"
#include "util/worker.h"

/* Enough to accept a connection, read its messages, and see it close. */
#define LAST_ROUNDS 6
#define OFFLOADS 3

struct head_thread {
	const struct head_plan *plan;
	struct offload offloads[OFFLOADS]; /* as in struct head_system */
	pthread_t id;
	int stop_fd; /* an eventfd: the launcher calls */
	_Atomic int signal_number;

	/* The thread's, until it posts `has_started`, or ends. */
	sem_t has_started;
	struct contact *contact;
	struct dconn_error *error;
	struct event_base *events;
	struct head *head;
	int status;
};

static bool is_ours(const struct head_thread *thread, int fd)
{
	for (unsigned i = 0; i < OFFLOADS; i++)
		if (fd == thread->offloads[i].done_fd)
			return true;
	return fd == thread->stop_fd || fd == thread->plan->lineage.link_fd;
}

/*
 * The limit on open files counts for each table of descriptors, and srun holds one for each node
 * already. With a table of its own, the head has room for any step that srun itself can run.
 */
static void take_own_descriptors(const struct head_thread *thread)
{
	int highest = MAX(thread->stop_fd, thread->plan->lineage.link_fd);

	if (unshare(CLONE_FILES) != 0)
		return;
	for (unsigned i = 0; i < OFFLOADS; i++)
		highest = MAX(highest, thread->offloads[i].done_fd);
	closefrom(highest + 1);
	for (int fd = STDERR_FILENO + 1; fd < highest; fd++)
		if (!is_ours(thread, fd))
			close(fd);
}

static void on_stop(evutil_socket_t fd, short what, void *argument)
{
	struct head_thread *thread = argument;
	eventfd_t count;

	eventfd_read(fd, &count);
	if (thread->head->is_closing)
		head_close(thread->head, thread->signal_number);
	else
		event_base_loopbreak(thread->events);
}

static void serve(struct head_thread *thread)
{
	struct event *stop = must(
		event_new(thread->events, thread->stop_fd, EV_READ | EV_PERSIST, on_stop, thread));

	event_add(stop, NULL);
	for (unsigned i = 0; i < OFFLOADS; i++)
		offload_attach(&thread->offloads[i], thread->events);
	event_base_dispatch(thread->events);
	for (int round = 0; round < LAST_ROUNDS; round++) /* for what has arrived already */
		event_base_loop(thread->events, EVLOOP_NONBLOCK | EVLOOP_ONCE);
	head_close(thread->head, thread->signal_number);
	event_base_dispatch(thread->events);
	for (unsigned i = 0; i < OFFLOADS; i++) /* the output last, as the others may add to it */
		offload_detach(&thread->offloads[i]);
	event_free(stop);
	thread->status = head_destroy(thread->head);
}

static void *run(void *argument)
{
	struct head_thread *thread = argument;
	struct offload *offloads = thread->offloads;

	take_own_descriptors(thread);
	thread->events = event_loop_create();
	if (thread->events)
		thread->head = head_create(thread->plan,
					   (struct head_system){ thread->events, &tcp_transport,
								 &offloads[0], &offloads[1],
								 &offloads[2] },
					   thread->contact, thread->error);
	else
		error_set(thread->error, "cannot make an event loop: %s", strerror(errno));
	sem_post(&thread->has_started);
	if (thread->head)
		serve(thread);
	if (thread->events)
		event_base_free(thread->events);
	return NULL;
}

static int destroy(struct head_thread *thread, unsigned opened)
{
	const int status = thread->status;

	while (opened)
		offload_close(&thread->offloads[--opened]);
	if (thread->stop_fd >= 0)
		close(thread->stop_fd);
	free(thread);
	return status;
}

struct head_thread *head_start(const struct head_plan *plan, struct contact *contact,
			       struct dconn_error *error)
{
	static const char *const names[OFFLOADS] = { "dconn-cluster", "dconn-launcher",
						     "dconn-output" };
	struct head_thread *thread =
		NEW(struct head_thread, plan, .stop_fd = eventfd(0, EFD_CLOEXEC),
		    .contact = contact, .error = error);
	unsigned opened = 0;

	sem_init(&thread->has_started, 0, 0);
	if (thread->stop_fd < 0)
		error_set(error, "cannot start a thread: %s", strerror(errno));
	while (thread->stop_fd >= 0 && opened < OFFLOADS &&
	       offload_open(&thread->offloads[opened], names[opened], error))
		opened++;
	if (opened == OFFLOADS && thread_start(&thread->id, "dconn-head", run, thread, error)) {
		TEMP_FAILURE_RETRY(sem_wait(&thread->has_started));
		if (thread->head)
			return thread;
		pthread_join(thread->id, NULL);
	}
	destroy(thread, opened);
	return NULL;
}

/* Both launchers block these signals, and have no step left to pass them to. */
static void pass_on_signal(struct head_thread *thread)
{
	const int signal_number = take_ending_signal();

	if (signal_number) {
		thread->signal_number = signal_number;
		eventfd_write(thread->stop_fd, 1);
	}
}

int head_stop(struct head_thread *thread)
{
	if (!thread)
		return 0;
	eventfd_write(thread->stop_fd, 1);
	for (;; pass_on_signal(thread)) {
		const uint64_t until_ms = clock_read_us(CLOCK_REALTIME) / 1000 + LIMIT_TICK_MS;
		const struct timespec until = { (time_t)(until_ms / 1000),
						(long)(until_ms % 1000) * 1000000 };

		if (pthread_timedjoin_np(thread->id, NULL, &until) == 0)
			return destroy(thread, OFFLOADS);
	}
}
