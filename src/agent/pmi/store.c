#include "agent/pmi/store.h"

#include <search.h>
#include <stdlib.h>

#include "util/must.h"

static int compare_keys(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct pmi_entry *find(const struct pmi_store *store, const char *key)
{
	struct pmi_entry *const *place = tfind(&key, &store->entries, compare_keys);

	return place ? *place : NULL;
}

struct pmi_entry *pmi_store_put(struct pmi_store *store, const char *key, const char *value)
{
	struct pmi_entry *entry = find(store, key);

	if (entry) {
		store->size -= strlen(entry->value);
		free(entry->value);
	} else {
		entry = must(calloc(1, sizeof(*entry)));
		entry->key = must(strdup(key));
		must(tsearch(entry, &store->entries, compare_keys));
		store->size += strlen(key);
	}
	entry->value = must(strdup(value));
	store->size += strlen(value);
	return entry;
}

const struct pmi_entry *pmi_store_find(const struct pmi_store *store, const char *key)
{
	return find(store, key);
}

const char *pmi_store_get(const struct pmi_store *store, const char *key)
{
	const struct pmi_entry *entry = find(store, key);

	return entry ? entry->value : NULL;
}

static void free_entry(void *argument)
{
	struct pmi_entry *entry = argument;

	free((char *)entry->key);
	free(entry->value);
	free(entry);
}

void pmi_store_free(struct pmi_store *store)
{
	tdestroy(store->entries, free_entry);
	*store = (struct pmi_store){ 0 };
}
