#include "lib/rma/permission.h"

#include <search.h>

#include "lib/rma/remote.h"

struct window {
	const struct dconn_backend *backend;
	struct dconn_window *exposed;
	struct dconn_key key;
};

struct permit {
	struct region_id region; /* first: the key of the peer's tree */
	LIST_ENTRY(permit) of_region;
	struct remote *remote;
	bool granted;
	bool offered[MODES];   /* on this link; also if that failed, so that it is tried once */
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

static struct permit *find(const struct dconn_region *region, struct remote *remote)
{
	struct permit *const *found = tfind(&region->id, &remote->permits, region_id_compare);

	return found ? *found : NULL;
}

static struct permit *get(struct dconn_region *region, struct remote *remote)
{
	struct permit *permit = find(region, remote);

	if (permit)
		return permit;
	permit = malloc(sizeof(*permit));
	if (!permit)
		return NULL;
	*permit = (struct permit){ .region = region->id, .remote = remote };
	if (!tsearch(permit, &remote->permits, region_id_compare)) {
		free(permit);
		return NULL;
	}
	LIST_INSERT_HEAD(&region->permits, permit, of_region);
	return permit;
}

/* The peer is told because, on some backends, an access with a dead key costs the link. */
static void retract(struct permit *permit, enum mode mode)
{
	const struct note forget = { NOTE_FORGET, mode, .region = permit->region };

	if (permit->offered[mode])
		remote_send(permit->remote, &forget, note_blob_create(NULL, 0));
	permit->offered[mode] = false;
	if (mode == MODE_WRITE)
		window_withdraw(&permit->window);
}

bool permit_grant(struct dconn_region *region, struct remote *remote)
{
	struct permit *permit = get(region, remote);

	if (permit)
		permit->granted = true;
	return permit != NULL;
}

void permit_revoke(struct dconn_region *region, struct remote *remote)
{
	struct permit *permit = find(region, remote);

	if (permit) {
		permit->granted = false;
		retract(permit, MODE_WRITE);
	}
}

bool permit_allows(const struct dconn_region *region, struct remote *remote, enum mode mode)
{
	const struct permit *permit;

	if (mode == MODE_READ || region->kind != REGION_ORDINARY)
		return true;
	permit = find(region, remote);
	return permit && permit->granted;
}

static bool route_suits(const struct route *route, const struct dconn_region *region)
{
	const uint64_t needed =
		DCONN_CAN_ACCESS | (region->kind == REGION_ORDINARY ? DCONN_CAN_REVOKE : 0);

	return (route->capabilities & needed) == needed;
}

static const struct window *window_for(struct dconn_region *region, struct permit *permit,
				       const struct route *route, enum mode mode)
{
	const bool permanent = region->kind != REGION_ORDINARY;
	const bool own = mode == MODE_WRITE && !permanent;
	struct window **window = own ? &permit->window : &region->windows[route->id];

	if (!*window)
		*window = window_create(region, route, own || permanent);
	return *window;
}

bool permit_offer_key(struct dconn_region *region, struct remote *remote, enum mode mode)
{
	/* The progress thread needs no peer's lock to read the route and the link. */
	const struct route *route = remote->peer->route;
	const struct note note = { NOTE_KEY, mode, .region = region->id,
				   .ticket = remote_link_serial(remote), .number = region->size };
	const struct window *window;
	struct permit *permit;

	if (!note.ticket || !route_suits(route, region))
		return false;
	permit = get(region, remote);
	if (!permit || permit->offered[mode])
		return false;
	permit->offered[mode] = true;
	window = window_for(region, permit, route, mode);
	return window &&
	       remote_send(remote, &note, note_blob_create(window->key.bytes, window->key.size)) ==
		       DCONN_OK;
}

void permit_retract_key(struct dconn_region *region, struct remote *remote, enum mode mode)
{
	struct permit *permit = find(region, remote);

	if (permit)
		retract(permit, mode);
}

/* The peer has lost the link too, and needs no telling. */
static void reset_visited(const void *node, VISIT visit, int depth)
{
	struct permit *permit = *(struct permit *const *)node;

	permit->offered[MODE_READ] = permit->offered[MODE_WRITE] = false;
	window_withdraw(&permit->window);
}

void permits_on_link_lost(struct remote *remote)
{
	twalk(remote->permits, reset_visited);
}

void permits_destroy(struct dconn_region *region)
{
	for (struct permit *permit = LIST_FIRST(&region->permits), *next; permit; permit = next) {
		next = LIST_NEXT(permit, of_region);
		retract(permit, MODE_READ);
		retract(permit, MODE_WRITE);
		tdelete(permit, &permit->remote->permits, region_id_compare);
		free(permit);
	}
	LIST_INIT(&region->permits);
}

void permits_withdraw_shared(struct dconn_region *region)
{
	for (unsigned route = 0; route < MAX_ROUTES; route++)
		window_withdraw(&region->windows[route]);
}
