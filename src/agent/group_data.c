#include "agent/group_data.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "agent/agent.h"

/* No group has this id. */
#define ID_OF_COMMITTED 0

struct record {
	size_t id;
	uint32_t rank;
	struct bytes bytes; /* from malloc() */
};

static struct {
	pthread_mutex_t lock;
	void *records; /* a tsearch() tree */
	atomic_bool has_any;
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

/* Locked. */
static void put(size_t id, uint32_t rank, struct bytes bytes)
{
	struct record *record = find(id, rank);

	if (!record) {
		record = must(malloc(sizeof(*record)));
		*record = (struct record){ .id = id, .rank = rank };
		must(tsearch(record, &store.records, compare_records));
		atomic_store(&store.has_any, true);
	}
	free((uint8_t *)record->bytes.data);
	record->bytes = (struct bytes){ memcpy(must(malloc(bytes.size)), bytes.data, bytes.size),
					bytes.size };
}

void group_data_keep(uint64_t id, const struct member_data *data)
{
	pthread_mutex_lock(&store.lock);
	if (data->info.size)
		put((size_t)id, data->rank, data->info);
	if (data->committed.size && agent.job.layout.node_of[data->rank] != agent.job.pass.node)
		put(ID_OF_COMMITTED, data->rank, data->committed);
	pthread_mutex_unlock(&store.lock);
}

bool group_data_is_empty(void)
{
	return !atomic_load(&store.has_any);
}

struct bytes group_data_info(size_t id, uint32_t rank)
{
	const struct record *record;

	pthread_mutex_lock(&store.lock);
	record = id == ID_OF_COMMITTED ? NULL : find(id, rank);
	pthread_mutex_unlock(&store.lock);
	return record ? record->bytes : (struct bytes){ 0 };
}

bool group_data_committed(uint32_t rank, struct writer *data)
{
	const struct record *record;

	pthread_mutex_lock(&store.lock);
	record = find(ID_OF_COMMITTED, rank);
	if (record && data)
		write_raw(data, record->bytes.data, record->bytes.size);
	pthread_mutex_unlock(&store.lock);
	return record != NULL;
}
