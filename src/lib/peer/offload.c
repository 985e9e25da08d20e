#include "lib/peer/offload.h"

#include <event2/event.h>

#include "lib/pool/pool.h"
#include "util/macros.h"

struct offload_task {
	struct pool_job job;
	const struct offload_steps *steps;
	struct peer *peer; /* outlives the pool */
	struct message *message;
};

static bool work(struct pool_job *job)
{
	const struct offload_task *task = CONTAINER_OF(job, struct offload_task, job);

	return task->steps->work(task->message);
}

static void done(struct pool_job *job, bool succeeded)
{
	struct offload_task *task = CONTAINER_OF(job, struct offload_task, job);
	struct message *message = task->message;
	struct peer *peer = task->peer;
	bool wake;

	atomic_fetch_sub(&peer->dc->offloaded_bytes, message->payload->size);
	pthread_mutex_lock(&peer->lock);
	wake = message_end_offload(message) && task->steps->finish(peer, message, succeeded);
	pthread_mutex_unlock(&peer->lock);
	if (wake)
		event_active(peer->wake, 0, 0);
	free(task);
}

bool offload_start(struct peer *peer, struct message *message, const struct offload_steps *steps)
{
	struct dconn *dc = peer->dc;
	struct offload_task *task;

	if (!message->payload || message->payload->size < dc->options.pool_threshold ||
	    atomic_load(&dc->offloaded_bytes) >= OFFLOAD_MAX_BYTES)
		return false;
	task = malloc(sizeof(*task));
	if (!task)
		return false;
	*task = (struct offload_task){ { .work = work, .done = done }, steps, peer, message };
	atomic_fetch_add(&dc->offloaded_bytes, message->payload->size);
	if (pool_submit(dc->pool, &task->job) == DCONN_OK) {
		message->state = MESSAGE_OFFLOADED;
		return true;
	}
	atomic_fetch_sub(&dc->offloaded_bytes, message->payload->size);
	free(task);
	return false;
}
