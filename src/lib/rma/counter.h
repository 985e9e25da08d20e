/*
 * Counters in remote memory that only rise: one peer raises each, and the owner polls it.
 *
 * Native writes have no order, may be seen half done, and may land long after their link broke. So
 * a counter's value is the greatest of several slots. A slot has at most one write under way, and
 * is never used again if the outcome of that write is unknown. `by_message` takes the raises that
 * come by message. No counter is ever reused, so a late write does no harm.
 */
#ifndef DCONN_LIB_RMA_COUNTER_H
#define DCONN_LIB_RMA_COUNTER_H

#include "lib/rma/region.h"

#define COUNTER_SLOTS 3

struct counter_slot {
	uint64_t value; /* big-endian */
	/* computed from `value`, so a match shows that the whole write has landed */
	uint64_t check;
};

/* One cache line. */
struct counter {
	_Alignas(64) struct counter_slot slots[COUNTER_SLOTS];
	_Atomic uint64_t by_message;
};

/* NULL if out of memory. */
struct counters *counters_create(void);
/* Frees every counter. Accepts NULL. */
void counters_destroy(struct counters *counters);
/* `count` new counters at 0, side by side, and the place of the first. NULL if out of memory. */
const struct counter *counters_allocate(struct memory *memory, uint32_t count, struct place *place);

/* Raises a peer's counter. There is no callback, but a flush waits for it. */
dconn_status counter_raise(struct memory *memory, const struct place *place, uint64_t value);
/* Raises one of our counters, as a peer's message asks. False if there is no counter there. */
bool counter_raise_here(struct dconn_region *region, uint64_t offset, uint64_t value);

/* These four concern the native raises to one peer. */
bool counters_are_raising(const struct remote *remote);
void counter_on_native_end(struct remote *remote, uint64_t ticket, bool done);
void counters_on_link_lost(struct remote *remote);
void counters_forget(struct remote *remote);

/* The rest need no lock. A raise by message wakes sleepers, but a native one cannot. */
uint64_t counter_read(const struct counter *counter);
/* Whether any peer was ever given a key. Until then all raises come by message. */
bool counters_are_exposed(struct counters *counters);
void counters_on_exposed(struct counters *counters);
void counters_wake(struct counters *counters);
uint64_t counters_wakeups(struct counters *counters);
/*
 * Sleeps until counters_wakeups() differs from `wakeups`, or until clock_us() reaches `until_us`.
 */
void counters_sleep(struct counters *counters, uint64_t wakeups, uint64_t until_us);

#endif
