#include "system/thread.h"

#include "arena.h"
#include "network/delay.h"
#include "record.h"
#include "system/fiber.h"

struct thread *running_thread;

static void run(void)
{
	struct thread *thread = running_thread;

	if (thread->program)
		thread->program(thread->argument);
	else
		thread->routine(thread->argument);
	thread->ended = true;
	fiber_yield(thread->fiber);
}

void thread_resume(struct thread *thread)
{
	struct thread *resumer = running_thread;

	agenda_remove(&thread->wake);
	running_node = thread->node;
	running_thread = thread;
	fiber_resume(thread->fiber);
	running_thread = resumer;
}

static void on_wake(struct task *wake)
{
	struct thread *thread = CONTAINER_OF(wake, struct thread, wake);

	if (now() < thread->node->paused_until)
		agenda_add(wake, thread->node->paused_until + delay_of_waking());
	else
		thread_resume(thread);
}

struct thread *thread_create(struct node *node, void (*program)(void *), void *argument)
{
	const struct thread *latest = LIST_FIRST(&node->threads);
	struct thread *thread = arena_allocate(1, sizeof(*thread));

	*thread = (struct thread){ .node = node,
				   .number = latest ? latest->number + 1 : 0,
				   .fiber = fiber_create(run),
				   .program = program,
				   .argument = argument,
				   .wake.run = on_wake,
				   .awaited = "its start" };
	LIST_INSERT_HEAD(&node->threads, thread, of_node);
	thread_wake(thread);
	return thread;
}

void thread_block(sim_time until)
{
	CHECK(running_thread, "n%u blocks in a callback, or in a call that should not",
	      running_node->id);
	if (until != NEVER)
		agenda_add(&running_thread->wake, until);
	fiber_yield(running_thread->fiber);
}

void thread_wake(struct thread *thread)
{
	if (!thread->ended)
		agenda_add(&thread->wake, now() + delay_of_waking());
}

void threads_check_ended(const struct node *node)
{
	const struct thread *thread;

	LIST_FOREACH(thread, &node->threads, of_node)
		CHECK(thread->ended || !thread->program,
		      "n%u still waits for %s, long after the last fault", node->id,
		      thread->awaited);
}

void threads_abandon_programs(struct node *node)
{
	struct thread *thread;

	LIST_FOREACH(thread, &node->threads, of_node) {
		if (thread->program) {
			thread->ended = true;
			agenda_remove(&thread->wake);
		}
	}
}

void threads_release(struct node *node)
{
	struct thread *thread;

	LIST_FOREACH(thread, &node->threads, of_node) {
		CHECK(thread->ended, "a thread of n%u outlives its instance", node->id);
		fiber_destroy(thread->fiber);
	}
	LIST_INIT(&node->threads);
}
