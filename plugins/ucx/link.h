/* What link.c, which keeps the endpoints, shares with operation.c, which sends on them. */
#ifndef DCONN_UCX_LINK_H
#define DCONN_UCX_LINK_H

#include "transport.h"

TAILQ_HEAD(operations, operation);

/* Guarded by the transport's lock, which the functions below need. */
struct link {
	struct dconn_link base;
	struct dconn_transport *transport;
	LIST_ENTRY(link) entry;
	TAILQ_ENTRY(link) due_entry;
	struct operations held; /* not yet given to UCX */
	struct operations posted;
	struct operations completed; /* accesses whose end is yet to be reported */
	ucp_ep_h endpoint;    /* NULL once closed; the link then ends with its last request */
	ucs_status_t failure; /* yet to be reported */
	bool due;             /* it is in the transport's `due` */
	bool in_use;          /* between dial() and hang_up() */
	bool connecting;      /* the flush is pending */
	bool reached;         /* a send has completed */
	bool broken;          /* UCX has given up the endpoint */
	size_t address_size;
	uint8_t address[];
};

struct completion {
	uint64_t ticket;
	bool done;
};

/* Has the progress thread look at the link, and report it as dropped unless this is UCS_OK. */
void link_set_status(struct link *link, ucs_status_t status);
/* Frees a link whose endpoint is closed, once UCX has no request of it left. */
void link_destroy_if_ended(struct link *link);

/* Gives UCX what is held, if the endpoint is connected. */
void operations_release(struct link *link);
/* Takes the next access that has ended. False if there is none. */
bool operations_take_completion(struct link *link, struct completion *completion);
/* Frees the operations that UCX does not have. The others will complete without being reported. */
void operations_abandon(struct link *link);
void operations_destroy(struct operations *operations);

#endif
