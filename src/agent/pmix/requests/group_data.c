#include "agent/pmix/requests/group_data.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "agent/local/process.h"

struct record {
	size_t id;
	uint32_t rank;
	struct bytes bytes; /* from malloc() */
};

static struct {
	pthread_mutex_t lock;
	void *records; /* a tsearch() tree */
} store = { .lock = PTHREAD_MUTEX_INITIALIZER };

static int compare_records(const void *a, const void *b)
{
	const struct record *first = a, *second = b;

	if (first->id != second->id)
		return first->id < second->id ? -1 : 1;
	return (first->rank > second->rank) - (first->rank < second->rank);
}

/* Locked. */
static struct record *find(size_t id, uint32_t rank)
{
	struct record *const *found =
		tfind(&(struct record){ .id = id, .rank = rank }, &store.records, compare_records);

	return found ? *found : NULL;
}

void group_data_keep(uint64_t id, uint32_t rank, struct bytes info)
{
	pthread_mutex_lock(&store.lock);
	if (info.size && !find((size_t)id, rank)) {
		struct record *record = must(malloc(sizeof(*record)));

		info.data = must_copy(info.data, info.size);
		*record = (struct record){ (size_t)id, rank, info };
		must(tsearch(record, &store.records, compare_records));
	}
	pthread_mutex_unlock(&store.lock);
}

struct bytes group_data_info(size_t id, uint32_t rank)
{
	const struct record *record;

	pthread_mutex_lock(&store.lock);
	record = find(id, rank);
	pthread_mutex_unlock(&store.lock);
	return record ? record->bytes : (struct bytes){ 0 };
}
