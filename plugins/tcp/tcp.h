/*
 * The tcp backend. On the stream, a frame is the size of its payload (4), its header, and the
 * payload.
 */
#ifndef DCONN_TCP_H
#define DCONN_TCP_H

#include <dconn/backend.h>

#include "address.h"
#include "net/listener.h"

/* One read of this size takes many small frames. A larger payload is read into its own memory. */
#define TCP_STAGING_SIZE 65536

struct dconn_transport {
	struct dconn_host *host;
	struct listener *listener;
	struct tcp_address address;
	uint8_t staging[TCP_STAGING_SIZE]; /* the progress thread's */
};

struct dconn_link *tcp_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			    struct dconn_error *error);
void tcp_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	      struct dconn_blob *payload);
void tcp_hang_up(struct dconn_link *base);
listener_arrive_fn tcp_arrive;
listener_evict_fn tcp_evict;

#endif
