/*
 * Runs a barrier's schedule on counters in remote memory.
 *
 * A counter holds an epoch and a status. In its n-th wait a member raises the counters that it
 * writes to epoch n, and waits for its own to get there. A member that fails raises each to the
 * first epoch that it will not signal, with the reason. So poison spreads to those who need that
 * member, and not to one who is merely slow to leave an earlier epoch.
 *
 * A handle is: the region's handle (32)  offset (8)  a digest of the algorithm and the list (24).
 */
#include "lib/barrier.h"

#include <sched.h>

#include "lib/members.h"
#include "lib/memory/counter.h"
#include "lib/schedule.h"
#include "util/clock.h"

/* Several round trips on a fabric. */
#define SPIN_US 50
/* A native write wakes nobody, so a waiter naps: for this share of what it has waited so far. */
#define NAP_SHARE 8
#define LONGEST_NAP_US 5000
/* How often a waiter looks for failures beyond the counter that it is waiting for. */
#define SURVEY_US 10000

#define STATUS_BITS 8
#define STATUS_MASK ((1U << STATUS_BITS) - 1)

enum {
	AT_OFFSET = DCONN_HANDLE_SIZE,
	AT_DIGEST = AT_OFFSET + sizeof(uint64_t),
	DIGEST_SIZE = DCONN_BARRIER_HANDLE_SIZE - AT_DIGEST,
};

struct dconn_barrier {
	LIST_ENTRY(dconn_barrier) live; /* under the memory's lock */
	struct memory *memory;
	struct dconn_barrier_handle handle;
	const struct counter *counters; /* ours; they outlast the barrier */
	uint32_t count, step_count;
	dconn_node *members;
	struct barrier_step *steps;
	struct place *targets; /* by step: the counter that it signals */
	bool linked;

	atomic_bool waiting;
	uint64_t epoch; /* how many waits have begun */
	dconn_status poison;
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
	/* Our own must be this very one, and not that of an earlier barrier. */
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
		/* Ahead of need. The signal tries again, and reports a failure. */
		dconn_connect(barrier->memory->dc, place.owner);
	}
	barrier->linked = true;
	return DCONN_OK;
}

static dconn_status send_signal(const struct dconn_barrier *barrier, uint32_t step, uint64_t epoch,
				dconn_status news)
{
	dconn_status status;

	pthread_mutex_lock(&barrier->memory->lock);
	status = counter_raise(barrier->memory, &barrier->targets[step],
			       epoch << STATUS_BITS | news);
	pthread_mutex_unlock(&barrier->memory->lock);
	return status;
}

/* Whether the member that a step awaits has spoken of this epoch, and what it said. */
static bool has_heard(const struct dconn_barrier *barrier, uint32_t step, dconn_status *news)
{
	const uint64_t value = counter_read(&barrier->counters[barrier->steps[step].counter]);
	const uint64_t epoch = value >> STATUS_BITS;

	*news = epoch == barrier->epoch ? (dconn_status)(value & STATUS_MASK) : DCONN_OK;
	return epoch >= barrier->epoch;
}

/* Looks for a step, from `first` on, that is bound to fail. */
static dconn_status survey(const struct dconn_barrier *barrier, uint32_t first)
{
	dconn_status news = DCONN_OK;

	for (uint32_t i = first; i < barrier->step_count && news == DCONN_OK; i++) {
		const struct barrier_step *step = &barrier->steps[i];
		bool failed;

		if (step->action != STEP_AWAIT)
			continue;
		/* In this order, because a member may signal and then end. */
		failed = peer_has_failed(barrier->memory->dc, barrier->members[step->member]);
		if (!has_heard(barrier, i, &news) && failed)
			news = DCONN_EUNREACH;
	}
	return news;
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static dconn_status await(const struct dconn_barrier *barrier, uint32_t step, uint64_t deadline_us)
{
	struct counters *counters = barrier->memory->counters;
	const uint64_t start = clock_us();
	uint64_t next_survey = start + SURVEY_US;

	for (uint64_t now = start;; now = clock_us()) {
		const uint64_t rings = counters_rings(counters);
		dconn_status news;

		if (has_heard(barrier, step, &news))
			return news;
		if (now >= least(next_survey, deadline_us)) {
			news = survey(barrier, step);
			if (news != DCONN_OK || now >= deadline_us)
				return news != DCONN_OK ? news : DCONN_ETIMEDOUT;
			next_survey = now + SURVEY_US;
		}
		if (now - start < SPIN_US) /* the progress thread may need this very core */
			sched_yield();
		else
			counters_sleep(counters, rings,
				       now + least((now - start) / NAP_SHARE, LONGEST_NAP_US));
	}
}

/* The steps before `reached` have signalled this epoch already. */
static void spread_poison(const struct dconn_barrier *barrier, uint32_t reached)
{
	for (uint32_t i = 0; i < barrier->step_count; i++)
		if (barrier->steps[i].action == STEP_SIGNAL)
			send_signal(barrier, i, barrier->epoch + (i < reached), barrier->poison);
}

dconn_status dconn_barrier_wait_unchecked(struct dconn_barrier *barrier, unsigned timeout_ms)
{
	const uint64_t deadline_us =
		timeout_ms ? clock_us() + timeout_ms * UINT64_C(1000) : UINT64_MAX;

	barrier->epoch++;
	for (uint32_t i = 0; i < barrier->step_count && barrier->poison == DCONN_OK; i++) {
		if (barrier->steps[i].action == STEP_SIGNAL)
			barrier->poison = send_signal(barrier, i, barrier->epoch, DCONN_OK);
		else
			barrier->poison = await(barrier, i, deadline_us);
		if (barrier->poison != DCONN_OK)
			spread_poison(barrier, i);
	}
	return barrier->poison;
}

dconn_status dconn_barrier_wait(struct dconn_barrier *barrier, unsigned timeout_ms)
{
	const struct dconn *dc;
	dconn_status status;

	if (!barrier)
		return DCONN_EINVAL;
	if (barrier->count < 2)
		return DCONN_OK;
	dc = barrier->memory->dc;
	if (!barrier->linked || dc->closing || pthread_equal(pthread_self(), dc->thread))
		return DCONN_EINVAL;
	if (atomic_exchange(&barrier->waiting, true))
		return DCONN_EBUSY;
	status = dconn_barrier_wait_unchecked(barrier, timeout_ms);
	atomic_store(&barrier->waiting, false);
	return status;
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
	for (struct dconn_barrier *barrier = LIST_FIRST(&memory->barriers), *next; barrier;
	     barrier = next) {
		next = LIST_NEXT(barrier, live);
		destroy(barrier);
	}
}
