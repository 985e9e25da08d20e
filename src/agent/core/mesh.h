/* The agent's instance of libdconn. A step on one node has none. */
#ifndef DCONN_AGENT_CORE_MESH_H
#define DCONN_AGENT_CORE_MESH_H

#include <netinet/in.h>

#include <dconn/dconn.h>

#include "job/ending.h"

/* The first byte of a message between agents. */
enum mesh_type {
	MESH_FETCH,
	MESH_FETCHED,
};

/* Main thread. The address that the tasks are told, in NODE_ADDRESS_VARIABLE. It may be empty. */
const char *mesh_node_address(void);
/* Main thread; one of these two, once. `local_ip` is the address by which we reach the head. */
void mesh_open(const uint8_t secret[DCONN_SECRET_SIZE], const struct in6_addr *local_ip);
void mesh_fail(const struct ending *why);
/* Main thread, after mesh_open(). */
void mesh_on_sideband(dconn_node from, struct bytes bytes);
void mesh_on_node_gone(dconn_node node);

/* NULL until it is open. Any thread. */
struct dconn *mesh_if_open(void);
/*
 * For a thread that needs a peer, other than the main one. Blocks until the mesh is open, which is
 * rarely later than the first rank. If it cannot open, this ends the step and returns NULL.
 */
struct dconn *mesh_await(void);
/* Takes the writer. Blocks as mesh_await() does. A full queue delays the message. */
void mesh_send(dconn_node node, struct writer *message);
/*
 * Calls `done`, on any thread, once the peers have all that we sent, or a short while
 * has passed.
 */
void mesh_flush(dconn_done_fn *done, void *context);
/*
 * Counts connections to nodes with a lower id that no earlier call has counted, all of one backend,
 * and sets *backend if there is one. One thread at a time.
 */
uint32_t mesh_count_new_connections(const char **backend);

#endif
