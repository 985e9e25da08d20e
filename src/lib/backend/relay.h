/* The last resort: a one-sided backend, built in, whose frames travel by the sideband in pieces. */
#ifndef DCONN_LIB_BACKEND_RELAY_H
#define DCONN_LIB_BACKEND_RELAY_H

#include "lib/backend/route.h"
#include "lib/wireup/control.h"

extern const struct dconn_backend relay_backend;

/* The relay is as reliable and as slow as the sideband, so no time limit applies to it. */
static inline bool route_is_relay(const struct route *route)
{
	return route->module.backend == &relay_backend;
}

/*
 * Takes a CONTROL_RELAY. False if there is no memory for its payload: the caller must then drop the
 * link. Progress thread, with no lock held.
 */
bool relay_on_piece(struct dconn *dc, dconn_node from, const struct control_msg *piece);

#endif
