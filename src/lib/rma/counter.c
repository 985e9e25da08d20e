#include "lib/rma/counter.h"

#include "lib/rma/native.h"
#include "util/wire.h"
#include "lib/rma/remote.h"

/* Barriers share pages, so that few need a registration and a key of their own. */
#define PAGE_BYTES 4096
#define PAGE_COUNTERS (PAGE_BYTES / sizeof(struct counter))

/* Pages that make one region. */
struct sheet {
	struct sheet *older;
	struct region_id region;
	struct counter *counters;
	size_t capacity, used;
};

struct counters {
	struct sheet *sheet; /* the newest; under the memory's lock */

	pthread_mutex_t bell_lock;
	pthread_cond_t bell;
	_Atomic uint64_t rings;
	atomic_bool exposed;
};

/* A native raise: under way, or in doubt for good. Either way it occupies its lane. */
struct signal {
	LIST_ENTRY(signal) to_peer;
	struct place counter;
	unsigned lane;
	uint64_t value;
	uint64_t ticket; /* 0 once it is in doubt */
};

struct counters *counters_create(void)
{
	struct counters *counters = calloc(1, sizeof(*counters));
	pthread_condattr_t monotonic;

	if (!counters)
		return NULL;
	pthread_mutex_init(&counters->bell_lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&counters->bell, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return counters;
}

void counters_destroy(struct counters *counters)
{
	if (!counters)
		return;
	for (struct sheet *sheet = counters->sheet, *older; sheet; sheet = older) {
		older = sheet->older;
		free(sheet->counters);
		free(sheet);
	}
	pthread_cond_destroy(&counters->bell);
	pthread_mutex_destroy(&counters->bell_lock);
	free(counters);
}

static struct sheet *add_sheet(struct memory *memory, uint32_t count)
{
	const size_t pages = count / PAGE_COUNTERS + 1, size = pages * PAGE_BYTES;
	struct counter *counters = aligned_alloc(PAGE_BYTES, size);
	struct sheet *sheet = counters ? malloc(sizeof(*sheet)) : NULL;
	const struct dconn_region *region =
		sheet ? region_create(memory, REGION_COUNTERS, counters, size) : NULL;

	if (!region) {
		free(sheet);
		free(counters);
		return NULL;
	}
	memset(counters, 0, size);
	*sheet = (struct sheet){ .older = memory->counters->sheet,
				 .region = region->id,
				 .counters = counters,
				 .capacity = pages * PAGE_COUNTERS };
	memory->counters->sheet = sheet;
	return sheet;
}

const struct counter *counters_allocate(struct memory *memory, uint32_t count, struct place *place)
{
	struct sheet *sheet = memory->counters->sheet;

	if (!sheet || count > sheet->capacity - sheet->used)
		sheet = add_sheet(memory, count);
	if (!sheet)
		return NULL;
	*place = (struct place){ memory->dc->options.self, sheet->region,
				 sheet->used * sizeof(struct counter) };
	sheet->used += count;
	return sheet->counters + (sheet->used - count);
}

/* An odd factor gives each value its own seal, and spreads a change over all its bytes. */
static uint64_t seal_of(uint64_t value)
{
	return value * UINT64_C(0x9e3779b97f4a7c15);
}

/*
 * 0 while a write has half landed. A device, or a library in its place, writes a lane with no
 * regard to our threads. The seal makes that race harmless, which no sanitizer can know.
 */
__attribute__((no_sanitize("thread"))) static uint64_t lane_read(const volatile struct lane *lane)
{
	const uint64_t value = be64toh(lane->value), seal = be64toh(lane->seal);

	atomic_thread_fence(memory_order_acquire);
	return seal == seal_of(value) ? value : 0;
}

uint64_t counter_read(const struct counter *counter)
{
	uint64_t greatest = atomic_load(&counter->by_message);

	for (unsigned i = 0; i < COUNTER_LANES; i++) {
		const uint64_t value = lane_read(&counter->lanes[i]);

		if (value > greatest)
			greatest = value;
	}
	return greatest;
}

bool counter_raise_here(struct dconn_region *region, uint64_t offset, uint64_t value)
{
	struct counter *counter;

	if (region->kind != REGION_COUNTERS || offset % sizeof(*counter) || offset >= region->size)
		return false;
	counter = (void *)(region->base + offset);
	if (value > atomic_load(&counter->by_message))
		atomic_store(&counter->by_message, value);
	return true;
}

static dconn_status raise_by_message(struct remote *remote, const struct place *counter,
				     uint64_t value, bool refused)
{
	const struct note note = { NOTE_RAISE,
				   MODE_WRITE,
				   refused,
				   .region = counter->region,
				   .offset = counter->offset,
				   .number = value };

	return remote_send(remote, &note, note_blob_create(NULL, 0));
}

/* COUNTER_LANES if all are occupied. */
static unsigned free_lane(const struct remote *remote, const struct place *counter)
{
	bool occupied[COUNTER_LANES] = { false };
	const struct signal *signal;
	unsigned lane = 0;

	LIST_FOREACH(signal, &remote->signals, to_peer)
		if (signal->counter.offset == counter->offset &&
		    region_id_compare(&signal->counter.region, &counter->region) == 0)
			occupied[signal->lane] = true;
	while (lane < COUNTER_LANES && occupied[lane])
		lane++;
	return lane;
}

/* Returns the ticket, or 0. */
static uint64_t write_lane(struct remote *remote, const struct signal *signal)
{
	struct place place = signal->counter;
	struct dconn_blob *lane = dconn_blob_create(sizeof(struct lane));
	uint64_t ticket;

	if (!lane)
		return 0;
	store_u64(lane->bytes + offsetof(struct lane, value), signal->value);
	store_u64(lane->bytes + offsetof(struct lane, seal), seal_of(signal->value));
	place.offset += signal->lane * sizeof(struct lane);
	ticket = native_start(remote, &place, MODE_WRITE, lane, false);
	dconn_blob_release(lane);
	return ticket;
}

static bool raise_natively(struct remote *remote, const struct place *counter, uint64_t value)
{
	const unsigned lane = free_lane(remote, counter);
	struct signal *signal;

	if (lane == COUNTER_LANES ||
	    !native_is_possible(remote, counter, MODE_WRITE, sizeof(struct counter)))
		return false;
	signal = malloc(sizeof(*signal));
	if (!signal)
		return false;
	*signal = (struct signal){ .counter = *counter, .lane = lane, .value = value };
	signal->ticket = write_lane(remote, signal);
	if (!signal->ticket) {
		free(signal);
		return false;
	}
	LIST_INSERT_HEAD(&remote->signals, signal, to_peer);
	return true;
}

dconn_status counter_raise(struct memory *memory, const struct place *place, uint64_t value)
{
	struct remote *remote = remote_get(memory, place->owner);

	if (!remote)
		return DCONN_ENOMEM;
	if (raise_natively(remote, place, value))
		return DCONN_OK;
	return raise_by_message(remote, place, value, false);
}

static void repeat(struct remote *remote, struct signal *signal, bool refused)
{
	raise_by_message(remote, &signal->counter, signal->value, refused);
	native_on_ended(remote->memory, signal->ticket);
	signal->ticket = 0;
}

bool counters_are_raising(const struct remote *remote)
{
	const struct signal *signal;

	LIST_FOREACH(signal, &remote->signals, to_peer)
		if (signal->ticket)
			return true;
	return false;
}

void counter_on_native_end(struct remote *remote, uint64_t ticket, bool done)
{
	struct signal *signal;

	LIST_FOREACH(signal, &remote->signals, to_peer)
		if (signal->ticket == ticket)
			break;
	if (signal && done) {
		native_on_ended(remote->memory, ticket);
		LIST_REMOVE(signal, to_peer);
		free(signal);
	} else if (signal) {
		native_forget(remote, &signal->counter.region, MODE_WRITE);
		repeat(remote, signal, true);
	}
}

void counters_on_link_lost(struct remote *remote)
{
	struct signal *signal;

	LIST_FOREACH(signal, &remote->signals, to_peer)
		if (signal->ticket)
			repeat(remote, signal, false);
}

void counters_forget(struct remote *remote)
{
	for (struct signal *signal = LIST_FIRST(&remote->signals), *next; signal; signal = next) {
		next = LIST_NEXT(signal, to_peer);
		free(signal);
	}
	LIST_INIT(&remote->signals);
}

void counters_on_exposed(struct counters *counters)
{
	atomic_store(&counters->exposed, true);
}

bool counters_are_exposed(struct counters *counters)
{
	return atomic_load(&counters->exposed);
}

void counters_ring(struct counters *counters)
{
	pthread_mutex_lock(&counters->bell_lock);
	atomic_fetch_add(&counters->rings, 1);
	pthread_mutex_unlock(&counters->bell_lock);
	pthread_cond_broadcast(&counters->bell);
}

uint64_t counters_rings(struct counters *counters)
{
	return atomic_load(&counters->rings);
}

void counters_sleep(struct counters *counters, uint64_t rings, uint64_t until_us)
{
	const struct timespec until = { (time_t)(until_us / 1000000),
					(long)(until_us % 1000000) * 1000 };
	int error = 0;

	pthread_mutex_lock(&counters->bell_lock);
	while (!error && atomic_load(&counters->rings) == rings)
		error = pthread_cond_timedwait(&counters->bell, &counters->bell_lock, &until);
	pthread_mutex_unlock(&counters->bell_lock);
}
