/* What link.c, which keeps the endpoints, shares with departure.c, which sends on them. */
#ifndef DCONN_UCX_LINK_H
#define DCONN_UCX_LINK_H

#include "transport.h"

TAILQ_HEAD(departures, departure);

/* Guarded by the transport's lock, which the functions below need. */
struct link {
	struct dconn_link base;
	struct dconn_transport *transport;
	LIST_ENTRY(link) entry;
	TAILQ_ENTRY(link) due_entry;
	struct departures held; /* not yet given to UCX */
	struct departures flying;
	struct departures landed; /* accesses whose end is yet to be reported */
	ucp_ep_h endpoint;        /* NULL once closed; the link then ends with its last request */
	ucs_status_t trouble;     /* yet to be reported */
	bool due;                 /* it is in the transport's `due` */
	bool in_use;              /* between dial() and hang_up() */
	bool connecting;          /* the flush is pending */
	bool reached;             /* a send has completed */
	bool broken;              /* UCX has given up the endpoint */
	size_t address_size;
	uint8_t address[];
};

struct landing {
	uint64_t ticket;
	bool done;
};

/* With UCS_OK, only has the progress thread look at the link. */
void link_note_status(struct link *link, ucs_status_t status);
/* Frees a link whose endpoint is closed, once UCX has no request of it left. */
void link_destroy_if_ended(struct link *link);

/* Gives UCX what is held, if the endpoint is connected. */
void departures_release(struct link *link);
/* Takes the next access that has ended. False if there is none. */
bool departures_take_landing(struct link *link, struct landing *landing);
/* Frees what UCX does not have, and sees that the rest ends unreported. */
void departures_abandon(struct link *link);
void departures_destroy(struct departures *departures);

#endif
