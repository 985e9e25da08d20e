#include "agent/pmix/flow/open_calls.h"

#include <stdatomic.h>

#define MAX_HELD ((size_t)128 << 20)
/* Measured: libpmix, the session and its connection each keep the data. */
#define COPIES 4
#define CALL_OVERHEAD 4096

static atomic_size_t held;

static size_t cost_of(size_t size)
{
	return COPIES * size + CALL_OVERHEAD;
}

/* The call that crosses the limit is admitted, so that one of any size can be. */
bool open_calls_admit(size_t size)
{
	if (atomic_load(&held) >= MAX_HELD)
		return false;
	atomic_fetch_add(&held, cost_of(size));
	return true;
}

void open_calls_release(size_t size)
{
	atomic_fetch_sub(&held, cost_of(size));
}
