#include "defaults.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/macros.h"

static const struct {
	const char *name;
	char *entry;
} defaults[] = {
#define DEFAULT(name, value)         \
	{                            \
		name, name "=" value \
	}
	/*
	 * One receive queue for all peers. With one for each, ofi_rxm on verbs crashes when it
	 * closes a connection on which a message has just arrived: it posts to the queue that it
	 * has freed.
	 */
	DEFAULT("FI_OFI_RXM_USE_SRX", "1"),
	/* That queue would otherwise hold 4096 buffers of 16 KiB. */
	DEFAULT("FI_OFI_RXM_MSG_RX_SIZE", "128"),
	DEFAULT("FI_AV_REMOVE_CLEANUP", "1"), /* for link_renew() */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char **original;
/*
 * The added entries, then the original's. Not freed afterwards: a thread may still be reading it.
 */
static char **copy;
static size_t added;

bool defaults_begin(void)
{
	size_t count = 0;

	pthread_mutex_lock(&lock);
	original = environ;
	while (original && original[count])
		count++;
	free(copy);
	copy = calloc(COUNT_OF(defaults) + count + 1, sizeof(*copy));
	if (!copy) {
		pthread_mutex_unlock(&lock);
		return false;
	}
	added = 0;
	for (size_t i = 0; i < COUNT_OF(defaults); i++)
		if (!getenv(defaults[i].name))
			copy[added++] = defaults[i].entry;
	if (count)
		memcpy(copy + added, original, count * sizeof(*copy));
	environ = copy;
	return true;
}

void defaults_end(void)
{
	if (environ == copy) {
		environ = original;
	} else { /* setenv() was called, and may have freed the original: keep the copy */
		environ = copy + added;
		copy = NULL;
	}
	pthread_mutex_unlock(&lock);
}
