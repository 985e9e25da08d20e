#include "sanitizers.h"

#include <stdlib.h>

#if defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif
#endif

/*
 * libfabric 1.17 leaks the connections that it has not yet accepted when an endpoint is closed.
 * libpmix keeps some of what it allocates at its start.
 */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libfabric.so\nleak:libpmix.so";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void sanitizers_prepare(void)
{
#ifdef UNDER_THREAD_SANITIZER
	/*
	 * UCX hooks madvise(), which an ending thread calls after the sanitizer has freed its
	 * state. The hook then takes a lock, and the sanitizer crashes.
	 */
	setenv("UCX_MEM_EVENTS", "no", 0);
	/*
	 * At each open, ofi_rxm clears 2048 buffers, and the sanitizer pays for every byte. Over
	 * tcp a message goes around these buffers, so small ones leave the protocol as it is.
	 */
	if (!getenv("DCONN_TEST_DEVICE")) {
		setenv("FI_OFI_RXM_BUFFER_SIZE", "1024", 0);
		setenv("FI_OFI_RXM_EAGER_LIMIT", "16384", 0);
	}
#endif
}
