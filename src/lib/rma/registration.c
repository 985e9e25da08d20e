#include "lib/rma/registration.h"

#include <search.h>

#include "lib/rma/permission.h"
#include "lib/rma/remote.h"

static void withdraw_visited(const void *node, VISIT visit, int depth)
{
	if (visit == postorder || visit == leaf)
		permissions_withdraw_shared(*(struct dconn_region *const *)node);
}

void regions_withdraw(struct memory *memory)
{
	twalk(memory->regions, withdraw_visited);
}

static void destroy(void *region)
{
	permissions_destroy(region);
	permissions_withdraw_shared(region);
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
	granted = remote && permission_grant(region, remote);
	pthread_mutex_unlock(&region->memory->lock);
	return granted ? DCONN_OK : DCONN_ENOMEM;
}

dconn_status dconn_region_revoke(struct dconn_region *region, dconn_node node)
{
	if (!is_grantable(region, node))
		return DCONN_EINVAL;
	pthread_mutex_lock(&region->memory->lock);
	if (region->memory->by_node[node])
		permission_revoke(region, region->memory->by_node[node]);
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
