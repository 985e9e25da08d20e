/*
 * Prepares, links and destroys barriers.
 *
 * A handle is: the region's handle (32)  offset (8)  a digest of the algorithm and the list (24).
 */
#include "lib/coll/barrier.h"

#include "lib/core/members.h"

enum {
	AT_OFFSET = DCONN_HANDLE_SIZE,
	AT_DIGEST = AT_OFFSET + sizeof(uint64_t),
	DIGEST_SIZE = DCONN_BARRIER_HANDLE_SIZE - AT_DIGEST,
};

static void destroy(struct dconn_barrier *barrier)
{
	free(barrier->members);
	free(barrier->steps);
	free(barrier->targets);
	free(barrier);
}

static struct dconn_barrier *create(enum dconn_barrier_algorithm algorithm,
				    const dconn_node *members, uint32_t count, uint32_t index)
{
	struct dconn_barrier *barrier = calloc(1, sizeof(*barrier));
	const uint8_t name = (uint8_t)algorithm;

	if (!barrier)
		return NULL;
	barrier->count = count;
	barrier->step_count = schedule_barrier(algorithm, index, count, NULL);
	barrier->members = calloc(count, sizeof(*members));
	/* One more, since a lone member has no step and calloc(0) may fail. */
	barrier->steps = calloc(barrier->step_count + 1, sizeof(*barrier->steps));
	barrier->targets = calloc(barrier->step_count + 1, sizeof(*barrier->targets));
	if (!barrier->members || !barrier->steps || !barrier->targets) {
		destroy(barrier);
		return NULL;
	}
	memcpy(barrier->members, members, count * sizeof(*members));
	schedule_barrier(algorithm, index, count, barrier->steps);
	members_digest((struct bytes){ &name, sizeof(name) }, members, count,
		       barrier->handle.bytes + AT_DIGEST, DIGEST_SIZE);
	return barrier;
}

/* With the memory's lock. False if out of memory. */
static bool install(struct dconn_barrier *barrier, struct memory *memory)
{
	struct dconn_handle region;
	struct place place;
	uint32_t awaited = 0;

	for (uint32_t i = 0; i < barrier->step_count; i++)
		awaited += barrier->steps[i].action == STEP_AWAIT;
	barrier->counters = counters_allocate(memory, awaited, &place);
	if (!barrier->counters)
		return false;
	region = handle_encode(place.owner, &place.region);
	memcpy(barrier->handle.bytes, &region, sizeof(region));
	store_u64(barrier->handle.bytes + AT_OFFSET, place.offset);
	barrier->memory = memory;
	LIST_INSERT_HEAD(&memory->barriers, barrier, live);
	return true;
}

dconn_status dconn_barrier_prepare(struct dconn *dc, enum dconn_barrier_algorithm algorithm,
				   const dconn_node *members, uint32_t count,
				   struct dconn_barrier **barrier)
{
	struct dconn_barrier *made;
	dconn_status status;
	uint32_t index;

	*barrier = NULL;
	if ((unsigned)algorithm > DCONN_BARRIER_DISSEMINATION)
		return DCONN_EINVAL;
	status = dc->closing ? DCONN_ECANCELED : members_find_self(dc, members, count, &index);
	if (status != DCONN_OK)
		return status;
	made = create(algorithm, members, count, index);
	if (!made)
		return DCONN_ENOMEM;
	pthread_mutex_lock(&dc->memory->lock);
	*barrier = install(made, dc->memory) ? made : NULL;
	pthread_mutex_unlock(&dc->memory->lock);
	if (*barrier)
		return DCONN_OK;
	destroy(made);
	return DCONN_ENOMEM;
}

struct dconn_barrier_handle dconn_barrier_handle(const struct dconn_barrier *barrier)
{
	return barrier->handle;
}

/* The place of a member's first counter. False if the handle is not that member's. */
static bool decode(const struct dconn_barrier *barrier, const struct dconn_barrier_handle *handle,
		   uint32_t member, struct place *place)
{
	const struct dconn_options *options = &barrier->memory->dc->options;
	/* Our own handle must match in full, and so cannot be that of an earlier barrier. */
	const size_t from = barrier->members[member] == options->self ? 0 : AT_DIGEST;
	struct dconn_handle region;
	bool decoded;

	memcpy(&region, handle->bytes, sizeof(region));
	decoded = handle_decode(&region, options->nodes, place);
	place->offset = load_u64(handle->bytes + AT_OFFSET);
	return decoded && place->owner == barrier->members[member] &&
	       place->offset % sizeof(struct counter) == 0 &&
	       memcmp(handle->bytes + from, barrier->handle.bytes + from, sizeof(*handle) - from) ==
		       0;
}

dconn_status dconn_barrier_link(struct dconn_barrier *barrier,
				const struct dconn_barrier_handle *handles, uint32_t count)
{
	struct place place;

	if (!barrier || barrier->linked || !handles || count != barrier->count)
		return DCONN_EINVAL;
	for (uint32_t member = 0; member < count; member++)
		if (!decode(barrier, &handles[member], member, &place))
			return DCONN_EMISMATCH;
	for (uint32_t i = 0; i < barrier->step_count; i++) {
		const struct barrier_step *step = &barrier->steps[i];

		if (step->action != STEP_SIGNAL)
			continue;
		decode(barrier, &handles[step->member], step->member, &place);
		place.offset += step->counter * sizeof(struct counter);
		barrier->targets[i] = place;
		/* Connect early. If this fails, the first signal tries again and reports it. */
		dconn_connect(barrier->memory->dc, place.owner);
	}
	barrier->linked = true;
	return DCONN_OK;
}

void dconn_barrier_destroy(struct dconn_barrier *barrier)
{
	if (!barrier)
		return;
	pthread_mutex_lock(&barrier->memory->lock);
	LIST_REMOVE(barrier, live);
	pthread_mutex_unlock(&barrier->memory->lock);
	destroy(barrier);
}

void barriers_destroy(struct memory *memory)
{
	if (!memory)
		return;
	for (struct dconn_barrier *barrier = LIST_FIRST(&memory->barriers), *next; barrier;
	     barrier = next) {
		next = LIST_NEXT(barrier, live);
		destroy(barrier);
	}
}
