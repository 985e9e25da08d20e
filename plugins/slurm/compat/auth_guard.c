#include "auth_guard.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdatomic.h>

#include "util/clock.h"

static atomic_bool is_closed;
static atomic_uint calls;

bool auth_guard_enter(void)
{
	calls++;
	if (!is_closed)
		return true;
	calls--;
	return false;
}

void auth_guard_leave(void)
{
	calls--;
}

static void stay_loaded(void)
{
	Dl_info own;

	if (dladdr(&calls, &own))
		dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

bool auth_guard_close(unsigned wait_ms)
{
	const uint64_t deadline_ms = clock_ms() + wait_ms;

	is_closed = true;
	while (calls) {
		if (clock_ms() >= deadline_ms) {
			stay_loaded();
			return false;
		}
		poll(NULL, 0, 1);
	}
	return true;
}
