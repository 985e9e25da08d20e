#include "system/loop.h"

#include <event2/event.h>

#include "arena.h"
#include "lib/core/instance.h"
#include "network/delay.h"
#include "random.h"
#include "record.h"
#include "system/replace.h"
#include "system/thread.h"

struct event_base {
	struct node *node;
	struct thread *thread; /* NULL unless the loop is running */
	struct task turn;
	TAILQ_HEAD(, chore) ready;
	unsigned event_count;
};

/* A timer, or an event that only event_active() fires. */
struct event {
	struct event_base *loop;
	struct task expiry;
	struct chore call;
	event_callback_fn callback;
	void *argument;
	short result;
	bool persists, frees_itself;
	sim_time interval;
};

static const struct event_base *dispatching;
uint64_t loop_chores_run;

static void withdraw(struct event_base *loop, struct chore *chore)
{
	if (chore->is_ready)
		TAILQ_REMOVE(&loop->ready, chore, in_order);
	chore->is_ready = false;
}

bool loop_run_one(struct event_base *loop)
{
	struct chore *chore = TAILQ_FIRST(&loop->ready);

	if (!chore)
		return false;
	withdraw(loop, chore);
	running_node = loop->node;
	dispatching = loop;
	loop_chores_run++;
	chore->run(chore);
	dispatching = NULL;
	return true;
}

static void plan_turn(struct event_base *loop)
{
	const sim_time resumed = loop->node->paused_until;

	if (!loop->turn.place && loop->thread && !TAILQ_EMPTY(&loop->ready))
		agenda_add(&loop->turn, (resumed > now() ? resumed : now()) + delay_of_waking());
}

/* It breaks off now and then, so that other threads and faults come between two callbacks. */
static void take_turn(struct task *turn)
{
	struct event_base *loop = CONTAINER_OF(turn, struct event_base, turn);

	if (loop->thread && now() >= loop->node->paused_until)
		while (loop_run_one(loop) && !random_one_in(8))
			;
	plan_turn(loop);
}

static void enqueue(struct event_base *loop, struct chore *chore)
{
	if (!chore->is_ready)
		TAILQ_INSERT_TAIL(&loop->ready, chore, in_order);
	chore->is_ready = true;
}

void loop_post(struct event_base *loop, struct chore *chore)
{
	enqueue(loop, chore);
	if (!loop->turn.place)
		take_turn(&loop->turn);
}

/* The library keeps this in a thread-local variable, which all simulated threads would share. */
REPLACE(instance_is_progress_thread);
bool simulated_instance_is_progress_thread(const struct dconn *dc)
{
	return !running_thread && dispatching == dc->events;
}

REPLACE(event_base_new);
struct event_base *simulated_event_base_new(void)
{
	struct event_base *loop = arena_allocate(1, sizeof(*loop));

	loop->node = running_node;
	loop->turn.run = take_turn;
	TAILQ_INIT(&loop->ready);
	running_node->loop = loop;
	return loop;
}

REPLACE(event_base_free);
void simulated_event_base_free(struct event_base *loop)
{
	CHECK(!loop->event_count, "an event of n%u outlives its loop", loop->node->id);
	agenda_remove(&loop->turn);
	while (loop_run_one(loop))
		;
}

REPLACE(event_base_loop);
int simulated_event_base_loop(struct event_base *loop, int flags)
{
	loop->thread = running_thread;
	plan_turn(loop);
	thread_block(NEVER);
	return 0;
}

REPLACE(event_base_loopbreak);
int simulated_event_base_loopbreak(struct event_base *loop)
{
	thread_wake(loop->thread);
	loop->thread = NULL;
	return 0;
}

static void on_expiry(struct task *expiry)
{
	struct event *event = CONTAINER_OF(expiry, struct event, expiry);

	event->result |= EV_TIMEOUT;
	loop_post(event->loop, &event->call);
}

static void arm(struct event *event)
{
	agenda_add(&event->expiry, now() + event->interval + delay_of_waking());
}

static void call(struct chore *chore)
{
	struct event *event = CONTAINER_OF(chore, struct event, call);
	const short result = event->result;
	const bool frees_itself = event->frees_itself; /* any other may be freed by its callback */

	event->result = 0;
	if (event->persists && event->interval)
		arm(event);
	else
		agenda_remove(&event->expiry);
	event->callback(-1, result, event->argument);
	if (frees_itself)
		event_free(event);
}

REPLACE(event_new);
struct event *simulated_event_new(struct event_base *loop, evutil_socket_t fd, short what,
				  event_callback_fn callback, void *argument)
{
	struct event *event = or_fail(malloc(sizeof(*event)));

	CHECK(fd == -1, "the simulator has no descriptors to watch");
	*event = (struct event){ loop,     { .run = on_expiry },         { .run = call }, callback,
				 argument, .persists = what & EV_PERSIST };
	loop->event_count++;
	return event;
}

REPLACE(event_add);
int simulated_event_add(struct event *event, const struct timeval *delay)
{
	if (!delay)
		return 0;
	if (event->result & EV_TIMEOUT) {
		withdraw(event->loop, &event->call);
		event->result = 0;
	}
	event->interval = (sim_time)delay->tv_sec * SECOND + (sim_time)delay->tv_usec * MICROSECOND;
	arm(event);
	return 0;
}

REPLACE(event_active);
void simulated_event_active(struct event *event, int result, short calls)
{
	event->result = (short)(event->result | result);
	enqueue(event->loop, &event->call);
	if (dispatching != event->loop)
		plan_turn(event->loop);
}

REPLACE(event_del);
int simulated_event_del(struct event *event)
{
	agenda_remove(&event->expiry);
	withdraw(event->loop, &event->call);
	event->result = 0;
	return 0;
}

REPLACE(event_del_noblock);
int simulated_event_del_noblock(struct event *event)
{
	return simulated_event_del(event);
}

REPLACE(event_free);
void simulated_event_free(struct event *event)
{
	simulated_event_del(event);
	event->loop->event_count--;
	free(event);
}

REPLACE(event_pending);
int simulated_event_pending(const struct event *event, short what, struct timeval *when)
{
	return what & (event->result | (event->expiry.place ? EV_TIMEOUT : 0));
}

/* As in libevent, those with no delay are ready at once, and so keep their order. */
REPLACE(event_base_once);
int simulated_event_base_once(struct event_base *loop, evutil_socket_t fd, short what,
			      event_callback_fn callback, void *argument,
			      const struct timeval *delay)
{
	struct event *event = simulated_event_new(loop, fd, 0, callback, argument);

	event->frees_itself = true;
	if (delay && (delay->tv_sec || delay->tv_usec))
		return simulated_event_add(event, delay);
	simulated_event_active(event, EV_TIMEOUT, 0);
	return 0;
}
