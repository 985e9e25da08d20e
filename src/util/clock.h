/* Time, and libevent's timers in milliseconds. */
#ifndef DCONN_UTIL_CLOCK_H
#define DCONN_UTIL_CLOCK_H

#include <event2/event.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t clock_read_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

/* Monotonic. */
static inline uint64_t clock_us(void)
{
	return clock_read_us(CLOCK_MONOTONIC);
}

/* Added to a time of clock_us(), gives that of the wall clock. */
static inline uint64_t clock_to_wall_us(void)
{
	return clock_read_us(CLOCK_REALTIME) - clock_us();
}

static inline uint64_t clock_ms(void)
{
	return clock_us() / 1000;
}

/* What is left of a limit that ends at that time of clock_ms(). At least 1, since 0 means none. */
static inline unsigned clock_ms_until(uint64_t deadline_ms)
{
	const uint64_t now_ms = clock_ms();

	return deadline_ms > now_ms ? (unsigned)(deadline_ms - now_ms) : 1;
}

static inline struct timeval timeval_of_ms(unsigned ms)
{
	return (struct timeval){ (time_t)(ms / 1000), (suseconds_t)(ms % 1000) * 1000 };
}

static inline void timer_start(struct event *timer, unsigned ms)
{
	const struct timeval delay = timeval_of_ms(ms);

	evtimer_add(timer, &delay);
}

/* One timer for many deadlines, under its owner's lock. Its callback clears `at_ms`. */
struct alarm {
	struct event *timer;
	uint64_t at_ms; /* when it fires; 0 if it is not set */
};

static inline void alarm_ring_by(struct alarm *alarm, uint64_t deadline_ms)
{
	if (alarm->at_ms && alarm->at_ms <= deadline_ms)
		return;
	alarm->at_ms = deadline_ms;
	timer_start(alarm->timer, clock_ms_until(deadline_ms));
}

/* event_free() that accepts NULL. */
static inline void event_discard(struct event *event)
{
	if (event)
		event_free(event);
}

#endif
