#include "lib/rma/permission.h"

#include <search.h>

#include "lib/rma/remote.h"

struct window {
	const struct dconn_backend *backend;
	struct dconn_window *exposed;
	struct dconn_key key;
};

struct permission {
	struct region_id region; /* first: the key of the peer's tree */
	LIST_ENTRY(permission) of_region;
	struct remote *remote;
	bool granted;
	bool offered[MODES];   /* on this link; set even if the offer failed, so it is tried once */
	struct window *window; /* for its writes to an ordinary region; NULL if it has none */
};

/* NULL on failure, as at the limit of locked memory. Messages then do the work. */
static struct window *window_create(const struct dconn_region *region, const struct route *route,
				    bool writable)
{
	struct window *window = malloc(sizeof(*window));
	struct dconn_error ignored;

	if (!window)
		return NULL;
	window->backend = route->module.backend;
	window->exposed = window->backend->expose(route->transport, region->base, region->size,
						  writable, &window->key, &ignored);
	if (window->exposed)
		return window;
	free(window);
	return NULL;
}

static void window_withdraw(struct window **window)
{
	if (*window)
		(*window)->backend->withdraw((*window)->exposed);
	free(*window);
	*window = NULL;
}

static struct permission *find(const struct dconn_region *region, struct remote *remote)
{
	struct permission *const *found =
		tfind(&region->id, &remote->permissions, region_id_compare);

	return found ? *found : NULL;
}

static struct permission *get(struct dconn_region *region, struct remote *remote)
{
	struct permission *permission = find(region, remote);

	if (permission)
		return permission;
	permission = malloc(sizeof(*permission));
	if (!permission)
		return NULL;
	*permission = (struct permission){ .region = region->id, .remote = remote };
	if (!tsearch(permission, &remote->permissions, region_id_compare)) {
		free(permission);
		return NULL;
	}
	LIST_INSERT_HEAD(&region->permissions, permission, of_region);
	return permission;
}

/* Tells the peer, because on some backends an access with a withdrawn key breaks the link. */
static void retract(struct permission *permission, enum mode mode)
{
	const struct trailer forget = { RMA_FORGET, mode, .region = permission->region };

	if (permission->offered[mode])
		remote_send(permission->remote, &forget, trailer_blob_create(NULL, 0));
	permission->offered[mode] = false;
	if (mode == MODE_WRITE)
		window_withdraw(&permission->window);
}

bool permission_grant(struct dconn_region *region, struct remote *remote)
{
	struct permission *permission = get(region, remote);

	if (permission)
		permission->granted = true;
	return permission != NULL;
}

void permission_revoke(struct dconn_region *region, struct remote *remote)
{
	struct permission *permission = find(region, remote);

	if (permission) {
		permission->granted = false;
		retract(permission, MODE_WRITE);
	}
}

bool permission_allows(const struct dconn_region *region, struct remote *remote, enum mode mode)
{
	const struct permission *permission;

	if (mode == MODE_READ || region->kind != REGION_ORDINARY)
		return true;
	permission = find(region, remote);
	return permission && permission->granted;
}

static bool route_suits(const struct route *route, const struct dconn_region *region)
{
	const uint64_t needed =
		DCONN_CAN_ACCESS | (region->kind == REGION_ORDINARY ? DCONN_CAN_REVOKE : 0);

	return (route->capabilities & needed) == needed;
}

static const struct window *window_for(struct dconn_region *region, struct permission *permission,
				       const struct route *route, enum mode mode)
{
	const bool permanent = region->kind != REGION_ORDINARY;
	const bool own = mode == MODE_WRITE && !permanent;
	struct window **window = own ? &permission->window : &region->windows[route->id];

	if (!*window)
		*window = window_create(region, route, own || permanent);
	return *window;
}

bool permission_offer_key(struct dconn_region *region, struct remote *remote, enum mode mode)
{
	/* The progress thread needs no peer's lock to read the route and the link. */
	const struct route *route = remote->peer->route;
	const struct trailer trailer = { RMA_KEY, mode, .region = region->id,
					 .ticket = remote_link_serial(remote),
					 .number = region->size };
	const struct window *window;
	struct permission *permission;

	if (!trailer.ticket || !route_suits(route, region))
		return false;
	permission = get(region, remote);
	if (!permission || permission->offered[mode])
		return false;
	permission->offered[mode] = true;
	window = window_for(region, permission, route, mode);
	return window &&
	       remote_send(remote, &trailer,
			   trailer_blob_create(window->key.bytes, window->key.size)) == DCONN_OK;
}

void permission_retract_key(struct dconn_region *region, struct remote *remote, enum mode mode)
{
	struct permission *permission = find(region, remote);

	if (permission)
		retract(permission, mode);
}

/* The peer has lost the link too, so it need not be told. */
static void reset_visited(const void *node, VISIT visit, int depth)
{
	struct permission *permission = *(struct permission *const *)node;

	permission->offered[MODE_READ] = permission->offered[MODE_WRITE] = false;
	window_withdraw(&permission->window);
}

void permissions_on_link_lost(struct remote *remote)
{
	twalk(remote->permissions, reset_visited);
}

void permissions_destroy(struct dconn_region *region)
{
	for (struct permission *permission = LIST_FIRST(&region->permissions), *next; permission;
	     permission = next) {
		next = LIST_NEXT(permission, of_region);
		retract(permission, MODE_READ);
		retract(permission, MODE_WRITE);
		tdelete(permission, &permission->remote->permissions, region_id_compare);
		free(permission);
	}
	LIST_INIT(&region->permissions);
}

void permissions_withdraw_shared(struct dconn_region *region)
{
	for (unsigned route = 0; route < MAX_ROUTES; route++)
		window_withdraw(&region->windows[route]);
}
