/* The links of the simulated backends. */
#ifndef DCONN_SIM_NETWORK_LINK_H
#define DCONN_SIM_NETWORK_LINK_H

#include "network/backend.h"
#include "network/delay.h"

/* One node's end. */
struct link {
	struct dconn_link base;
	LIST_ENTRY(link) of_transport;
	struct dconn_transport *transport, *remote;
	struct link *far_end; /* NULL if one-sided, or refused */
	sim_time earliest;    /* at which its next frame may arrive; 0 before the first */
	bool reached, closed;
	bool is_mute; /* what it sends, or has on its way, is lost */
	bool damages_next;
};

enum harm {
	HARM_RESET, /* one end hears of it, or both */
	HARM_MUTE,  /* neither does, as when a firewall forgets a connection */
	HARM_DAMAGE,
};

/* Handlers. */
struct dconn_link *link_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			     struct dconn_error *error);
void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload);
void link_hang_up(struct dconn_link *base);
void links_close(struct dconn_transport *transport);
/* For a node that has died with its instance open: closes all of its links. */
void links_abandon(struct node *node);

/* The link that the library has named. Fails the run if it had hung up. */
struct link *link_of(struct dconn_link *base);
struct trip link_trip_out(const struct link *link, size_t size);
struct trip link_trip_back(const struct link *link, size_t size);
/* The other side rejects the link, and its owner hears of that a trip later. */
void link_bounce(struct link *link);
/* Acts on the links from the node to this peer. */
void links_harm(struct node *node, struct node *peer, enum harm harm);

#endif
