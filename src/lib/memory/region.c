#include "lib/memory/region.h"

#include <search.h>
#include <sodium.h>
#include <string.h>

#include "lib/memory/permit.h"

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

static void withdraw_visited(const void *node, VISIT visit, int depth)
{
	if (visit == postorder || visit == leaf)
		permits_withdraw_shared(*(struct dconn_region *const *)node);
}

void regions_withdraw(struct memory *memory)
{
	twalk(memory->regions, withdraw_visited);
}

static void destroy(void *region)
{
	permits_destroy(region);
	permits_withdraw_shared(region);
	free(region);
}

void regions_destroy(struct memory *memory)
{
	tdestroy(memory->regions, destroy);
}

dconn_status dconn_region_register(struct dconn *dc, void *base, size_t size, unsigned flags,
				   struct dconn_region **region)
{
	struct memory *memory = dc->memory;

	*region = NULL;
	if (!base || !size || size > UINTPTR_MAX - (uintptr_t)base ||
	    (flags & ~(unsigned)DCONN_REGION_PERMANENT))
		return DCONN_EINVAL;
	if (dc->closing)
		return DCONN_ECANCELED;
	pthread_mutex_lock(&memory->lock);
	*region = region_create(memory, flags ? REGION_PERMANENT : REGION_ORDINARY, base, size);
	pthread_mutex_unlock(&memory->lock);
	return *region ? DCONN_OK : DCONN_ENOMEM;
}

struct dconn_handle dconn_region_handle(const struct dconn_region *region)
{
	return handle_encode(region->memory->dc->options.self, &region->id);
}

static bool is_grantable(const struct dconn_region *region, dconn_node node)
{
	return region && region->kind == REGION_ORDINARY && peer_is_valid(region->memory->dc, node);
}

dconn_status dconn_region_grant(struct dconn_region *region, dconn_node node)
{
	struct remote *remote;
	bool granted;

	if (!is_grantable(region, node))
		return DCONN_EINVAL;
	if (region->memory->dc->closing)
		return DCONN_ECANCELED;
	pthread_mutex_lock(&region->memory->lock);
	remote = remote_get(region->memory, node);
	granted = remote && permit_grant(region, remote);
	pthread_mutex_unlock(&region->memory->lock);
	return granted ? DCONN_OK : DCONN_ENOMEM;
}

dconn_status dconn_region_revoke(struct dconn_region *region, dconn_node node)
{
	if (!is_grantable(region, node))
		return DCONN_EINVAL;
	pthread_mutex_lock(&region->memory->lock);
	if (region->memory->by_node[node])
		permit_revoke(region, region->memory->by_node[node]);
	pthread_mutex_unlock(&region->memory->lock);
	return DCONN_OK;
}

dconn_status dconn_region_deregister(struct dconn_region *region)
{
	struct memory *memory;

	if (!region)
		return DCONN_OK;
	if (region->kind != REGION_ORDINARY)
		return DCONN_EINVAL;
	memory = region->memory;
	pthread_mutex_lock(&memory->lock);
	tdelete(region, &memory->regions, region_id_compare);
	destroy(region);
	pthread_mutex_unlock(&memory->lock);
	return DCONN_OK;
}
