#include "launcher.h"

#include "arena.h"
#include "random.h"
#include "record.h"
#include "scene.h"

struct news {
	struct task task;
	struct news *next_held;
	struct node *listener;
	dconn_node gone;
};

static unsigned holds;
static struct news *held;

static void deliver(struct task *task)
{
	const struct news *news = CONTAINER_OF(task, struct news, task);

	if (!node_is_alive(news->listener))
		return;
	TRACE("n%u is told that n%u is gone", news->listener->id, news->gone);
	news->listener->told_gone[news->gone] = true;
	running_node = news->listener;
	CHECK_OK(dconn_peer_gone(news->listener->dc, news->gone));
}

static void dispatch(struct news *news)
{
	agenda_add(&news->task, now() + random_magnitude(scene.round / 8, 16 * scene.round));
}

void launcher_tell(struct node *listener, const struct node *gone)
{
	struct news *news = arena_allocate(1, sizeof(*news));

	*news = (struct news){ { .run = deliver }, held, listener, gone->id };
	if (holds)
		held = news;
	else
		dispatch(news);
}

void launcher_hold(void)
{
	holds++;
}

void launcher_release(void)
{
	for (holds--; !holds && held; held = held->next_held)
		dispatch(held);
}
