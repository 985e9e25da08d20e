/*
 * The simulated backends. They take every liberty that dconn/backend.h leaves them, and fail the
 * run if the library takes one that it does not.
 */
#ifndef DCONN_SIM_NETWORK_BACKEND_H
#define DCONN_SIM_NETWORK_BACKEND_H

#include "node.h"

/* It lasts for the run, as links do, so that a packet may outlive both. */
struct dconn_transport {
	const struct dconn_backend *table;
	enum medium medium;
	struct dconn_host *host;
	struct node *node;
	uint8_t address[sizeof(uint32_t)]; /* the node's id */
	LIST_HEAD(, link) links;           /* that are not closed */
	LIST_HEAD(, dconn_window) windows;
	uint32_t windows_made;
};

#endif
