#include "agent/pmix/compat/event_cache.h"

#include <pthread.h>

#include "config/limits.h"
#include "util/clock.h"

#define SMALL_EVENT ((size_t)16 << 10) /* 512 of these need no budget */
#define BUDGET ((size_t)8 << 20)       /* for each period in which libpmix forgets them */

static struct {
	pthread_mutex_t lock;
	uint64_t period_end_ms;
	size_t used;
} cache = { .lock = PTHREAD_MUTEX_INITIALIZER };

bool event_cache_admit(size_t size)
{
	bool fits;

	if (size <= SMALL_EVENT)
		return true;
	pthread_mutex_lock(&cache.lock);
	if (clock_ms() >= cache.period_end_ms) {
		cache.period_end_ms = clock_ms() + LIMIT_EVENT_CACHE_MS;
		cache.used = 0;
	}
	fits = size <= BUDGET - cache.used;
	cache.used += fits ? size : 0;
	pthread_mutex_unlock(&cache.lock);
	return fits;
}
