#include "sanitizers.h"

#include <stdlib.h>

#if defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif
#endif

void sanitizers_prepare(void)
{
#ifdef UNDER_THREAD_SANITIZER
	/*
	 * UCX hooks madvise(), which an ending thread calls after the sanitizer has freed its
	 * state. The hook then takes a lock, and the sanitizer crashes.
	 */
	setenv("UCX_MEM_EVENTS", "no", 0);
#endif
}
