/*
 * A route is one way to reach other nodes: a backend, or the relay. They are kept in order of
 * preference, with the relay last. Each is loaded and opened on first need, so a healthy job pays
 * for only one.
 *
 * Progress thread only, except that any thread may read the fixed fields of a route that it found
 * under a peer's lock.
 */
#ifndef DCONN_LIB_BACKEND_ROUTE_H
#define DCONN_LIB_BACKEND_ROUTE_H

#include "lib/backend/loader.h"
#include "util/backend_list.h"

#define MAX_ROUTES (MAX_BACKENDS + 1)

/* A bit for each route, by id. */
typedef uint16_t route_set;

struct route {
	/* Fixed once `transport` is set. */
	struct dconn *dc;
	uint8_t id; /* its index in `routes->all` */
	char name[BACKEND_NAME_SIZE];
	bool named; /* the caller listed it by name */
	struct module module;
	struct dconn_host host;
	struct dconn_transport *transport; /* NULL until it is open */
	uint64_t capabilities;             /* those of the backend that work on this node */

	bool broken;
	struct dconn_error why; /* why it is broken; begins with its name */
	bool has_connected;
	unsigned timeouts;
};

/* What every backend is given to call. struct dconn_host has the contracts. */
struct route_upcalls {
	bool (*admits)(struct dconn_host *host, const uint8_t header[DCONN_HEADER_SIZE]);
	bool (*received)(struct dconn_host *host, struct dconn_link *link,
			 const uint8_t header[DCONN_HEADER_SIZE], struct dconn_blob *payload);
	void (*dropped)(struct dconn_host *host, struct dconn_link *link, bool reached,
			const char *why);
	void (*accessed)(struct dconn_host *host, struct dconn_link *link, uint64_t ticket,
			 bool done);
};

struct routes {
	const struct route_upcalls *upcalls;
	const struct dconn_backend *relay; /* the one backend that is built in */
	unsigned count;
	struct route all[MAX_ROUTES];
	char *directory;
	bool told_of_broken;
};

/* An empty list. Both arguments must outlive it. NULL if out of memory. */
struct routes *routes_create(const struct route_upcalls *upcalls,
			     const struct dconn_backend *relay);
/* Opens the first route that starts. On failure `error` has the reason of each. */
dconn_status routes_open(struct dconn *dc, struct backend_list *list, const char *directory,
			 struct dconn_error *error);
/* Closes the backends that are open. Accepts NULL. */
void routes_destroy(struct routes *routes);

/* NULL if this node has no such route. */
struct route *routes_find(struct routes *routes, const char *name);
/* Whether a route outside `excluded` may yet work. Opens nothing. */
bool routes_remain(const struct routes *routes, route_set excluded);
/* The best route outside `excluded` that starts; NULL if there is none. */
struct route *routes_choose(struct routes *routes, route_set excluded);
/* Whether the caller wants it only on nodes with a fabric, so that failing to start is no fault. */
bool route_is_optional(const struct route *route);
/* Opens the route if that was never tried. False if it is broken. */
bool route_start(struct route *route);

static inline route_set route_bit(const struct route *route)
{
	return (route_set)(1U << route->id);
}

#endif
