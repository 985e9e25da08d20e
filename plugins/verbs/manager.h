/*
 * The connection manager: one datagram queue pair, on which two nodes learn each other's reliable
 * queue pairs. It needs no IP address on the fabric, as librdmacm would.
 *
 * The dialler repeats a REQUEST until an ACCEPT comes. The request carries the header of the link's
 * first frame, and one that libdconn does not admit gets no memory and no answer. The dialler's
 * first packet then tells the listener that both ends are ready. A GOODBYE ends a link whose own
 * queue pair cannot say so; it is sent once.
 *
 * Under the transport's lock, but for verbs_dial().
 */
#ifndef DCONN_VERBS_MANAGER_H
#define DCONN_VERBS_MANAGER_H

#include <dconn/backend.h>

#include "pool.h"

struct manager {
	struct ibv_qp *qp;
	uint32_t qkey; /* random, so that the device drops datagrams from outside the job */
	unsigned posted;
	bool halted; /* by an error; it starts again once its work has come back */
};

bool manager_open(struct dconn_transport *transport, struct dconn_error *error);
void manager_close(struct manager *manager);

struct dconn_link *verbs_dial(struct dconn_transport *transport, const uint8_t *address,
			      size_t size, struct dconn_error *error);
/* Sends the request, and sets the link's timer for the next. */
void manager_request(struct link *link);
void manager_say_goodbye(struct link *link);

/* May make an upcall. */
void manager_on_datagram(struct dconn_transport *transport, const uint8_t *bytes, size_t size);
void manager_on_sent(struct link *link, bool succeeded);
void manager_on_error(struct dconn_transport *transport);

#endif
