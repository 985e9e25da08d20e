#include "lib/replog/store.h"

#include <stdlib.h>

bool records_count(struct bytes records, uint32_t *count)
{
	struct reader reader = reader_of(records);

	for (*count = 0; reader.rest.size && !reader.failed; ++*count)
		if (read_bytes(&reader).size > DCONN_MAX_ENTRY)
			return false;
	return reader_done(&reader);
}

bool store_init(struct store *store, uint32_t capacity)
{
	*store = (struct store){ .capacity = capacity,
				 .starts = calloc((size_t)capacity + 1, sizeof(*store->starts)),
				 .records = malloc(capacity * MOST_RECORD_SIZE) };
	return store->starts && store->records;
}

void store_free(struct store *store)
{
	free(store->starts);
	free(store->records);
	store->starts = NULL;
	store->records = NULL;
}

void store_append(struct store *store, struct bytes entry)
{
	const uint32_t start = store->starts[store->extent.length];

	store_u32(store->records + start, (uint32_t)entry.size);
	if (entry.size)
		memcpy(store->records + start + sizeof(uint32_t), entry.data, entry.size);
	store->starts[++store->extent.length] = start + (uint32_t)(sizeof(uint32_t) + entry.size);
}

bool store_splice(struct store *store, uint64_t term, uint32_t from, struct bytes records)
{
	struct extent *extent = &store->extent;
	struct reader reader = reader_of(records);
	uint32_t count;

	if (!records_count(records, &count) || from > extent->length ||
	    count > store->capacity - from || from + count < extent->committed)
		return false;
	extent->term = term;
	extent->length = from > extent->committed ? from : extent->committed;
	for (uint32_t index = from; index < from + count; index++) {
		const struct bytes entry = read_bytes(&reader);

		if (index >= extent->committed)
			store_append(store, entry);
	}
	return true;
}

void store_commit(struct store *store, uint32_t count)
{
	if (count > store->extent.length)
		count = store->extent.length;
	if (count > store->extent.committed)
		store->extent.committed = count;
}

struct bytes store_entry(const struct store *store, uint32_t index)
{
	const size_t start = store->starts[index] + sizeof(uint32_t);

	return (struct bytes){ store->records + start, store->starts[index + 1] - start };
}

struct bytes store_records(const struct store *store, uint32_t from)
{
	const uint32_t start = store->starts[from];

	return (struct bytes){ store->records + start,
			       store->starts[store->extent.length] - start };
}
