#include "step/process.h"

#include <event2/event.h>

#include "arena.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"
#include "util/text.h"

struct started {
	struct started *older;
	struct process *process;
	void (*on_break)(void);
};

struct call {
	struct task task;
	void (*run)(void *argument);
	void *argument;
};

struct node *running_node;
static struct started *newest;

static void run_loop(void *argument)
{
	const struct started *started = argument;

	event_base_loop(started->process->events, 0);
	if (started->on_break)
		started->on_break();
}

void process_start(struct process *process, struct node *node, const char *name,
		   void (*on_break)(void))
{
	struct started *started = arena_allocate(1, sizeof(*started));

	*started = (struct started){ newest, process, on_break };
	newest = started;
	node->clock_offset = random_between(1000 * SECOND, 1000000 * SECOND);
	running_node = process->node = node;
	process->events = event_base_new();
	text_format(process->name, sizeof(process->name), "%s", name);
	thread_create(node, run_loop, started);
}

struct process *process_running(void)
{
	const struct started *started = newest;

	while (started->process->node != running_node)
		started = started->older;
	return started->process;
}

static void on_due(struct task *task)
{
	const struct call *call = CONTAINER_OF(task, struct call, task);

	call->run(call->argument);
}

static struct call *call_of(void (*run)(void *argument), void *argument)
{
	struct call *call = arena_allocate(1, sizeof(*call));

	*call = (struct call){ { .run = on_due }, run, argument };
	return call;
}

static void on_posted(evutil_socket_t fd, short what, void *task)
{
	on_due(task);
}

void process_post(struct process *process, void (*run)(void *argument), void *argument,
		  sim_time delay)
{
	const struct timeval after = { (time_t)(delay / SECOND),
				       (suseconds_t)(delay % SECOND / MICROSECOND) };

	event_base_once(process->events, -1, EV_TIMEOUT, on_posted, &call_of(run, argument)->task,
			&after);
}

void run_later(void (*run)(void *argument), void *argument, sim_time delay)
{
	agenda_add(&call_of(run, argument)->task, now() + delay);
}

void process_pause(struct process *process, sim_time until)
{
	if (until > process->node->paused_until)
		process->node->paused_until = until;
}

void process_end(struct process *process, enum life how)
{
	process->node->life = how;
	process_pause(process, FOR_GOOD);
}
