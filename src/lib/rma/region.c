#include "lib/rma/region.h"

#include <search.h>
#include <sodium.h>
#include <string.h>

struct dconn_region *region_create(struct memory *memory, enum region_kind kind, void *base,
				   size_t size)
{
	struct dconn_region *region = malloc(sizeof(*region));

	if (!region)
		return NULL;
	*region =
		(struct dconn_region){ .memory = memory, .kind = kind, .base = base, .size = size };
	randombytes_buf(&region->id, sizeof(region->id));
	if (tsearch(region, &memory->regions, region_id_compare))
		return region;
	free(region);
	return NULL;
}

struct dconn_region *region_find(struct memory *memory, const struct region_id *id)
{
	struct dconn_region *const *found = tfind(id, &memory->regions, region_id_compare);

	return found ? *found : NULL;
}

/* NULL unless the range is one aligned word. */
static _Atomic uint64_t *as_word(uint8_t *at, size_t size)
{
	return size == sizeof(uint64_t) && (uintptr_t)at % sizeof(uint64_t) == 0 ? (void *)at
										 : NULL;
}

void region_load(const struct dconn_region *region, uint64_t offset, uint8_t *data, size_t size)
{
	const _Atomic uint64_t *word = as_word(region->base + offset, size);

	if (word) {
		const uint64_t value = atomic_load_explicit(word, memory_order_acquire);

		memcpy(data, &value, sizeof(value));
	} else {
		memcpy(data, region->base + offset, size);
	}
}

void region_store(struct dconn_region *region, uint64_t offset, const uint8_t *data, size_t size)
{
	_Atomic uint64_t *word = as_word(region->base + offset, size);

	if (word) {
		uint64_t value;

		memcpy(&value, data, sizeof(value));
		atomic_store_explicit(word, value, memory_order_release);
	} else {
		memcpy(region->base + offset, data, size);
	}
}
