#include "lib/rma/counter.h"

#include "lib/rma/native.h"
#include "lib/rma/remote.h"
#include "util/wire.h"

/* Barriers share pages, so that few need a registration and a key of their own. */
#define PAGE_BYTES 4096
#define PAGE_COUNTERS (PAGE_BYTES / sizeof(struct counter))

/* Pages that make one region. */
struct chunk {
	struct chunk *older;
	struct region_id region;
	struct counter *counters;
	size_t capacity, used;
};

struct counters {
	struct chunk *chunk; /* the newest; under the memory's lock */

	pthread_mutex_t wake_lock;
	pthread_cond_t woken;
	_Atomic uint64_t wakeups;
	atomic_bool exposed;
};

/* A native write to a peer's counter. It occupies its slot until it is known to have landed. */
struct native_raise {
	LIST_ENTRY(native_raise) to_peer;
	struct place counter;
	unsigned slot;
	uint64_t value;
	uint64_t ticket; /* 0 once it has failed: it may yet land, so it stays for good */
};

struct counters *counters_create(void)
{
	struct counters *counters = calloc(1, sizeof(*counters));
	pthread_condattr_t monotonic;

	if (!counters)
		return NULL;
	pthread_mutex_init(&counters->wake_lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&counters->woken, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return counters;
}

void counters_destroy(struct counters *counters)
{
	if (!counters)
		return;
	for (struct chunk *chunk = counters->chunk, *older; chunk; chunk = older) {
		older = chunk->older;
		free(chunk->counters);
		free(chunk);
	}
	pthread_cond_destroy(&counters->woken);
	pthread_mutex_destroy(&counters->wake_lock);
	free(counters);
}

static struct chunk *add_chunk(struct memory *memory, uint32_t count)
{
	const size_t pages = count / PAGE_COUNTERS + 1, size = pages * PAGE_BYTES;
	struct counter *counters = aligned_alloc(PAGE_BYTES, size);
	struct chunk *chunk = counters ? malloc(sizeof(*chunk)) : NULL;
	const struct dconn_region *region =
		chunk ? region_create(memory, REGION_COUNTERS, counters, size) : NULL;

	if (!region) {
		free(chunk);
		free(counters);
		return NULL;
	}
	memset(counters, 0, size);
	*chunk = (struct chunk){ .older = memory->counters->chunk,
				 .region = region->id,
				 .counters = counters,
				 .capacity = pages * PAGE_COUNTERS };
	memory->counters->chunk = chunk;
	return chunk;
}

const struct counter *counters_allocate(struct memory *memory, uint32_t count, struct place *place)
{
	struct chunk *chunk = memory->counters->chunk;

	if (!chunk || count > chunk->capacity - chunk->used)
		chunk = add_chunk(memory, count);
	if (!chunk)
		return NULL;
	*place = (struct place){ memory->dc->options.self, chunk->region,
				 chunk->used * sizeof(struct counter) };
	chunk->used += count;
	return chunk->counters + (chunk->used - count);
}

/* The factor is odd, so each value has a different result, and a change spreads over its bytes. */
static uint64_t check_of(uint64_t value)
{
	return value * UINT64_C(0x9e3779b97f4a7c15);
}

/*
 * Returns 0 while a write has only partly landed. The device, or a library that emulates it, writes
 * a slot without any lock. `check` makes that race harmless, which the sanitizer cannot know.
 */
__attribute__((no_sanitize("thread"))) static uint64_t
slot_read(const volatile struct counter_slot *slot)
{
	const uint64_t value = be64toh(slot->value), check = be64toh(slot->check);

	atomic_thread_fence(memory_order_acquire);
	return check == check_of(value) ? value : 0;
}

uint64_t counter_read(const struct counter *counter)
{
	uint64_t greatest = atomic_load(&counter->by_message);

	for (unsigned i = 0; i < COUNTER_SLOTS; i++) {
		const uint64_t value = slot_read(&counter->slots[i]);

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
	const struct trailer trailer = { RMA_RAISE,
					 MODE_WRITE,
					 refused,
					 .region = counter->region,
					 .offset = counter->offset,
					 .number = value };

	return remote_send(remote, &trailer, trailer_blob_create(NULL, 0));
}

/* COUNTER_SLOTS if all are occupied. */
static unsigned free_slot(const struct remote *remote, const struct place *counter)
{
	bool occupied[COUNTER_SLOTS] = { false };
	const struct native_raise *pending;
	unsigned slot = 0;

	LIST_FOREACH(pending, &remote->raises, to_peer)
		if (pending->counter.offset == counter->offset &&
		    region_id_compare(&pending->counter.region, &counter->region) == 0)
			occupied[pending->slot] = true;
	while (slot < COUNTER_SLOTS && occupied[slot])
		slot++;
	return slot;
}

/* Returns the ticket, or 0. */
static uint64_t write_slot(struct remote *remote, const struct native_raise *pending)
{
	struct place place = pending->counter;
	struct dconn_blob *slot = dconn_blob_create(sizeof(struct counter_slot));
	uint64_t ticket;

	if (!slot)
		return 0;
	store_u64(slot->bytes + offsetof(struct counter_slot, value), pending->value);
	store_u64(slot->bytes + offsetof(struct counter_slot, check), check_of(pending->value));
	place.offset += pending->slot * sizeof(struct counter_slot);
	ticket = native_start(remote, &place, MODE_WRITE, slot, false);
	dconn_blob_release(slot);
	return ticket;
}

static bool raise_natively(struct remote *remote, const struct place *counter, uint64_t value)
{
	const unsigned slot = free_slot(remote, counter);
	struct native_raise *pending;

	if (slot == COUNTER_SLOTS ||
	    !native_is_possible(remote, counter, MODE_WRITE, sizeof(struct counter)))
		return false;
	pending = malloc(sizeof(*pending));
	if (!pending)
		return false;
	*pending = (struct native_raise){ .counter = *counter, .slot = slot, .value = value };
	pending->ticket = write_slot(remote, pending);
	if (!pending->ticket) {
		free(pending);
		return false;
	}
	LIST_INSERT_HEAD(&remote->raises, pending, to_peer);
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

static void repeat(struct remote *remote, struct native_raise *pending, bool refused)
{
	raise_by_message(remote, &pending->counter, pending->value, refused);
	native_on_ended(remote->memory, pending->ticket);
	pending->ticket = 0;
}

bool counters_are_raising(const struct remote *remote)
{
	const struct native_raise *pending;

	LIST_FOREACH(pending, &remote->raises, to_peer)
		if (pending->ticket)
			return true;
	return false;
}

void counter_on_native_end(struct remote *remote, uint64_t ticket, bool done)
{
	struct native_raise *pending;

	LIST_FOREACH(pending, &remote->raises, to_peer)
		if (pending->ticket == ticket)
			break;
	if (pending && done) {
		native_on_ended(remote->memory, ticket);
		LIST_REMOVE(pending, to_peer);
		free(pending);
	} else if (pending) {
		native_forget(remote, &pending->counter.region, MODE_WRITE);
		repeat(remote, pending, true);
	}
}

void counters_on_link_lost(struct remote *remote)
{
	struct native_raise *pending;

	LIST_FOREACH(pending, &remote->raises, to_peer)
		if (pending->ticket)
			repeat(remote, pending, false);
}

void counters_forget(struct remote *remote)
{
	for (struct native_raise *pending = LIST_FIRST(&remote->raises), *next; pending;
	     pending = next) {
		next = LIST_NEXT(pending, to_peer);
		free(pending);
	}
	LIST_INIT(&remote->raises);
}

void counters_on_exposed(struct counters *counters)
{
	atomic_store(&counters->exposed, true);
}

bool counters_are_exposed(struct counters *counters)
{
	return atomic_load(&counters->exposed);
}

void counters_wake(struct counters *counters)
{
	pthread_mutex_lock(&counters->wake_lock);
	atomic_fetch_add(&counters->wakeups, 1);
	pthread_mutex_unlock(&counters->wake_lock);
	pthread_cond_broadcast(&counters->woken);
}

uint64_t counters_wakeups(struct counters *counters)
{
	return atomic_load(&counters->wakeups);
}

void counters_sleep(struct counters *counters, uint64_t wakeups, uint64_t until_us)
{
	const struct timespec until = { (time_t)(until_us / 1000000),
					(long)(until_us % 1000000) * 1000 };
	int error = 0;

	pthread_mutex_lock(&counters->wake_lock);
	while (!error && atomic_load(&counters->wakeups) == wakeups)
		error = pthread_cond_timedwait(&counters->woken, &counters->wake_lock, &until);
	pthread_mutex_unlock(&counters->wake_lock);
}
