#include "lib/peer/offload.h"

#include <event2/event.h>

#include "lib/pool/pool.h"
#include "util/macros.h"

struct errand {
	struct pool_job job;
	const struct offload_steps *steps;
	struct peer *peer; /* outlives the pool */
	struct parcel *parcel;
};

static bool work(struct pool_job *job)
{
	const struct errand *errand = CONTAINER_OF(job, struct errand, job);

	return errand->steps->work(errand->parcel);
}

static void done(struct pool_job *job, bool succeeded)
{
	struct errand *errand = CONTAINER_OF(job, struct errand, job);
	struct parcel *parcel = errand->parcel;
	struct peer *peer = errand->peer;
	bool wake;

	atomic_fetch_sub(&peer->dc->offloaded_bytes, parcel->payload->size);
	pthread_mutex_lock(&peer->lock);
	wake = parcel_take_back(parcel) && errand->steps->finish(peer, parcel, succeeded);
	pthread_mutex_unlock(&peer->lock);
	if (wake)
		event_active(peer->wake, 0, 0);
	free(errand);
}

bool offload_start(struct peer *peer, struct parcel *parcel, const struct offload_steps *steps)
{
	struct dconn *dc = peer->dc;
	struct errand *errand;

	if (!parcel->payload || parcel->payload->size < dc->options.pool_threshold ||
	    atomic_load(&dc->offloaded_bytes) >= OFFLOAD_MAX_BYTES)
		return false;
	errand = malloc(sizeof(*errand));
	if (!errand)
		return false;
	*errand = (struct errand){ { .work = work, .done = done }, steps, peer, parcel };
	atomic_fetch_add(&dc->offloaded_bytes, parcel->payload->size);
	if (pool_submit(dc->pool, &errand->job) == DCONN_OK) {
		parcel->state = PARCEL_LENT;
		return true;
	}
	atomic_fetch_sub(&dc->offloaded_bytes, parcel->payload->size);
	free(errand);
	return false;
}
