/*
 * The state for one peer. libfabric cannot cancel what it has been given, so a link outlives
 * hang_up(), and the next dial to the same peer reuses it.
 *
 * The functions here need the transport's lock. Those that post return 0 or a negative FI_ number.
 * -FI_EAGAIN begins a stall: see stall.c.
 */
#ifndef DCONN_OFI_LINK_H
#define DCONN_OFI_LINK_H

#include "fabric/probe.h"
#include "transport.h"

STAILQ_HEAD(outgoing_list, outgoing);
TAILQ_HEAD(transfers, transfer);

/* The counts are of the current dial. */
struct outbox {
	struct outgoing_list waiting;
	struct outgoing_list offered; /* the peer may read these, even after a hang-up */
	unsigned offers, sends;       /* offers not yet read; sends not yet completed */
};

struct traffic {
	struct transfers waiting;
	struct transfers active;    /* in the order of their start */
	struct transfers completed; /* accesses whose end is yet to be reported */
	struct transfers abandoned; /* active at a hang-up */
	unsigned count;             /* of `active` */
	size_t fetched_bytes;       /* of the fetches in `active` */
	unsigned fetches;           /* that have ended */
};

struct audit {
	uint64_t first;              /* the first number of this dial */
	uint64_t next;               /* the number of our next frame or offer */
	uint64_t confirmed;          /* the peer's `seen` */
	uint64_t seen, asked, taken; /* as in a packet of ours */
	bool owes_query, owes_answer;
	bool reconnecting; /* nothing else goes out until a query has been answered */
	struct event *timer;
	unsigned delay_ms; /* 0 while the timer is not set */
};

struct stall {
	TAILQ_ENTRY(link) entry;
	unsigned retries_left; /* above 0 while it is in the transport's `stalled` */
	struct event *timer;
	unsigned ticks;      /* since it began */
	unsigned probe_tick; /* of the next probe; 0 if there is no stall */
	struct probe *probe;
};

struct link {
	struct address peer; /* first, for the tree. Only its id is known before the first dial */
	fi_addr_t handle;    /* FI_ADDR_NOTAVAIL before the first dial */
	struct dconn_link base;
	struct dconn_transport *transport;
	TAILQ_ENTRY(link) due_entry;
	bool due;    /* it is in the transport's `due` */
	bool in_use; /* between dial() and hang_up() */
	bool heard;  /* a packet has come since the dial */
	int failure; /* an FI_ number, yet to be reported */

	struct outbox outbox;
	struct traffic traffic;
	struct audit audit;
	struct stall stall;
};

struct completion {
	uint64_t ticket;
	bool done;
};

/* link.c */

/* NULL if there is none. */
struct link *link_find(struct dconn_transport *transport, uint64_t id);
/* Makes one if there is none. NULL if out of memory. */
struct link *link_get(struct dconn_transport *transport, uint64_t id);
/* Makes the provider give up its connection to the peer, if it would not by itself. */
void link_renew(struct link *link);
/* Posts all that can go now. */
void link_pump(struct link *link);
/* Has the progress thread pump the link, and report what has ended or failed. */
void link_set_due(struct link *link);
/* Has the progress thread report the link as dropped, if it is in use. */
void link_fail(struct link *link, int error);

/* outbox.c: packets on their way out. */

/* Fills in the prefix. */
int outbox_post(struct link *link, struct packet *packet);
bool outbox_has_room(const struct link *link);
int outbox_pump(struct link *link);
/* Frees the offers below that number. */
void outbox_on_taken(struct link *link, uint64_t taken);
void outbox_hang_up(struct link *link);

/* transfer.c: reads and writes. */

/* Starts to read the payload of an offer that was admitted. */
void transfers_fetch(struct link *link, const struct packet *offer);
int transfers_pump(struct link *link);
/* Takes the next access that has ended. False if there is none. */
bool transfers_take_completion(struct link *link, struct completion *completion);
void transfers_hang_up(struct link *link);
/* After fabric_stop(). */
void transfers_free(struct link *link);

/* audit.c: finds lost packets. */

bool audit_init(struct link *link);
void audit_on_dial(struct link *link);
/* A frame or an offer was posted. */
void audit_on_sent(struct link *link);
void audit_on_received(struct link *link, const struct packet *packet);
/* Whether a packet's failure should be ignored, because the link is still reconnecting. */
bool audit_expects(const struct link *link, int error);
/* Posts the query or the answer that is owed. */
int audit_pump(struct link *link);
void audit_hang_up(struct link *link);

/* stall.c: tries again what libfabric would not take. */

bool stall_init(struct link *link);
/* Begins a stall, unless one is under way. */
void stall_begin(struct link *link);
/* Ends the stall, if there is one. */
void stall_end(struct link *link);
void stalls_retry(struct dconn_transport *transport);

#endif
