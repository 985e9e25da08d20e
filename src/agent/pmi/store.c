#include "agent/pmi/store.h"

#include <search.h>
#include <stdlib.h>

#include "agent/agent.h"

/* An entry is its key and then its value, each terminated. */
static const char *value_of(const char *entry)
{
	return entry + strlen(entry) + 1;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(a, b);
}

void pmi_store_put(struct pmi_store *store, const char *key, const char *value)
{
	size_t size = strlen(key) + strlen(value);
	char *entry = must(malloc(size + 2)), **place;

	stpcpy(stpcpy(entry, key) + 1, value);
	place = must(tsearch(entry, &store->entries, compare_keys));
	store->size += size;
	if (*place != entry) {
		store->size -= strlen(key) + strlen(value_of(*place));
		free(*place);
		*place = entry;
	}
}

const char *pmi_store_get(const struct pmi_store *store, const char *key)
{
	char *const *place = tfind(key, &store->entries, compare_keys);

	return place ? value_of(*place) : NULL;
}
