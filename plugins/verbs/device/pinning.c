#include "pinning.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/text.h"

#define KIB 1024

/* By all of this process, the application included. 0 if unknown. */
static uint64_t pinned_kib(void)
{
	static const char label[] = "VmPin:";
	FILE *status = fopen("/proc/self/status", "re");
	uint64_t kib = 0;
	char line[128];

	if (!status)
		return 0;
	while (fgets(line, sizeof(line), status))
		if (text_begins_with(line, label))
			kib = strtoull(line + strlen(label), NULL, 10);
	fclose(status);
	return kib;
}

bool pinning_explain(struct dconn_error *error, const char *what, int failure, size_t size)
{
	/* The kernel counts whole pages, and a range may begin and end inside one. */
	const uint64_t needed = pinned_kib() + (size + 2 * (size_t)getpagesize()) / KIB;
	struct rlimit limit;

	/* EPERM is the kernel's answer to a limit of 0. */
	if ((failure == ENOMEM || failure == EPERM) && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	    limit.rlim_cur / KIB < needed)
		return error_set(error,
				 "%s: ulimit -l is %" PRIu64 " KiB, and at least %" PRIu64
				 " are needed",
				 what, (uint64_t)limit.rlim_cur / KIB, needed);
	return error_set(error, "%s: %s", what, strerror(failure));
}
