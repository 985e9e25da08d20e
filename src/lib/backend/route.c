#include "lib/backend/route.h"

#include <string.h>

#include "lib/backend/score.h"
#include "lib/core/instance.h"
#include "util/text.h"

/*
 * Whether a backend such as ucx must find a fabric. Over sockets it is slower than it states, is
 * blocked by the same firewall as tcp, and opens a port that we cannot authenticate. So it runs
 * over sockets only if the caller asks for that.
 */
static bool is_fabric_only(const struct route *route)
{
	const struct dconn_options *options = &route->dc->options;

	return options->fabric_only ||
	       (!route->named && !(options->needs & DCONN_NEED_NATIVE_MEMORY));
}

static struct dconn_host host_for(const struct route *route)
{
	const struct dconn *dc = route->dc;
	const struct dconn_options *options = &dc->options;
	const struct route_upcalls *upcalls = dc->routes->upcalls;

	return (struct dconn_host){
		.events = dc->events,
		.nodes = options->nodes,
		.address = options->address.text[0] ? options->address.text : NULL,
		.loopback_only = options->loopback_only,
		.first_port = options->ports.first,
		.last_port = options->ports.last,
		.admits = upcalls->admits,
		.received = upcalls->received,
		.dropped = upcalls->dropped,
		.device = options->device[0] ? options->device : NULL,
		.fabric_only = is_fabric_only(route),
		.accessed = upcalls->accessed,
		.preferred_address =
			options->preferred_address.text[0] ? options->preferred_address.text : NULL,
		.address_only = options->address_only || options->loopback_only,
		.traffic_class = options->traffic_class,
		.service_level = options->service_level,
	};
}

static bool mark_broken(struct route *route, const char *why)
{
	route->broken = true;
	return error_set(&route->why, "%s: %s", route->name, why);
}

static bool load(struct route *route)
{
	struct dconn_error why;

	if (route->broken || route->module.backend)
		return !route->broken;
	return module_load(&route->module, route->dc->routes->directory, route->name, &why) ||
	       mark_broken(route, why.text);
}

/* Why a backend with the capabilities `here` should not be used, or NULL if it may be. */
static const char *objection(const struct route *route, uint64_t here)
{
	unsigned needs = route->dc->options.needs;
	uint64_t lost = route->module.backend->capabilities & ~here;

	if (capabilities_for(needs) & ~here)
		return "it has no native remote memory";
	if ((lost & DCONN_CAN_BYPASS_SOCKETS) && is_fabric_only(route))
		return "it found no fabric";
	return NULL;
}

bool route_is_optional(const struct route *route)
{
	return route->dc->options.fabric_only && route->module.backend &&
	       (route->module.backend->capabilities & DCONN_CAN_BYPASS_SOCKETS);
}

bool route_start(struct route *route)
{
	const struct dconn_backend *backend;
	struct dconn_error why;
	const char *unfit;

	if (route->transport || !load(route))
		return !route->broken;
	backend = route->module.backend;
	unfit = objection(route, backend->capabilities);
	if (unfit)
		return mark_broken(route, unfit);
	route->host = host_for(route);
	route->transport = backend->open(&route->host, &why);
	if (!route->transport)
		return mark_broken(route, why.text);
	route->capabilities = backend->capabilities;
	if (backend->capabilities_here)
		route->capabilities &= backend->capabilities_here(route->transport);
	unfit = objection(route, route->capabilities);
	if (!unfit)
		return true;
	backend->close(route->transport);
	route->transport = NULL;
	return mark_broken(route, unfit);
}

struct route *routes_find(struct routes *routes, const char *name)
{
	for (unsigned i = 0; i < routes->count; i++)
		if (strcmp(routes->all[i].name, name) == 0)
			return &routes->all[i];
	return NULL;
}

bool routes_remain(const struct routes *routes, route_set excluded)
{
	for (unsigned i = 0; i < routes->count; i++)
		if (!routes->all[i].broken && !(excluded & route_bit(&routes->all[i])))
			return true;
	return false;
}

struct route *routes_choose(struct routes *routes, route_set excluded)
{
	for (unsigned i = 0; i < routes->count; i++)
		if (!(excluded & route_bit(&routes->all[i])) && route_start(&routes->all[i]))
			return &routes->all[i];
	return NULL;
}

static uint64_t score_route(const struct route *route)
{
	return route->broken ? UINT64_MAX
			     : score_of(route->module.backend->costs, route->dc->options.needs);
}

static int compare_routes(const void *a, const void *b)
{
	const struct route *left = a, *right = b;

	if (score_route(left) != score_route(right))
		return score_route(left) < score_route(right) ? -1 : 1;
	return strcmp(left->name, right->name);
}

/* Sorts by score the backends that follow the last one that the caller named. */
static void rank(struct routes *routes)
{
	unsigned first = routes->count;

	while (first && !routes->all[first - 1].named)
		load(&routes->all[--first]);
	qsort(routes->all + first, routes->count - first, sizeof(*routes->all), compare_routes);
}

static void add(struct dconn *dc, const char *name, bool named)
{
	struct route *route = &dc->routes->all[dc->routes->count++];

	*route = (struct route){ .dc = dc, .named = named };
	text_format(route->name, sizeof(route->name), "%s", name);
	if (strcmp(name, BACKEND_RELAY) == 0)
		route->module.backend = dc->routes->relay;
}

struct routes *routes_create(const struct route_upcalls *upcalls, const struct dconn_backend *relay)
{
	struct routes *routes = calloc(1, sizeof(*routes));

	if (routes) {
		routes->upcalls = upcalls;
		routes->relay = relay;
	}
	return routes;
}

dconn_status routes_open(struct dconn *dc, struct backend_list *list, const char *directory,
			 struct dconn_error *error)
{
	struct routes *routes = dc->routes;
	struct dconn_error reasons = { "" };

	routes->directory = strdup(directory);
	if (!routes->directory) {
		error_set(error, "out of memory");
		return DCONN_ENOMEM;
	}
	if (dc->options.fallback)
		backend_list_add_built(list, NULL);
	for (unsigned i = 0; i < list->count; i++)
		add(dc, list->names[i], list->named[i]);
	/* The list is already in the best order for start-up, so only speed needs a sort. */
	if (dc->options.needs & DCONN_NEED_SPEED)
		rank(routes);
	if (dc->options.fallback && !routes_find(routes, BACKEND_RELAY))
		add(dc, BACKEND_RELAY, false);
	for (unsigned i = 0; i < routes->count; i++)
		routes->all[i].id = (uint8_t)i;
	if (routes_choose(routes, 0))
		return DCONN_OK;
	for (unsigned i = 0; i < routes->count; i++)
		text_append(reasons.text, sizeof(reasons.text), "%s%s", i ? "; " : "",
			    routes->all[i].why.text);
	error_set(error, "%s", reasons.text);
	return DCONN_EBACKEND;
}

void routes_destroy(struct routes *routes)
{
	if (!routes)
		return;
	for (unsigned i = 0; i < routes->count; i++) {
		struct route *route = &routes->all[i];

		if (route->transport)
			route->module.backend->close(route->transport);
		module_unload(&route->module);
	}
	free(routes->directory);
	free(routes);
}
