/* A link, from its creation to its end. All but verbs_hang_up() need the transport's lock. */
#ifndef DCONN_VERBS_LINK_H
#define DCONN_VERBS_LINK_H

#include "access.h"
#include "inbox.h"
#include "outbox.h"
#include "queue_pair.h"

/* How long a link that was hung up may take to send its last packets. */
#define LINGER_MS 1000

enum link_phase {
	LINK_DIALLING, /* no ACCEPT has come */
	LINK_ACCEPTED, /* the dialler's first packet has not come */
	LINK_READY,
	LINK_ENDED, /* its queue pair is halted, and its timer will free it */
};

struct link {
	struct dconn_link base;
	struct dconn_transport *transport;
	LIST_ENTRY(link) among_all;
	TAILQ_ENTRY(link) among_due;
	bool is_due;

	uint64_t id; /* random, and the same at both ends */
	struct address peer;
	struct ibv_ah *path; /* for datagrams */
	struct ibv_qp *qp;
	struct qp_end qp_end;
	uint32_t inline_size;
	unsigned posted, chunks_posted, datagrams; /* work that has not completed */

	enum link_phase phase;
	struct event *timer;
	uint8_t greeting[DCONN_HEADER_SIZE]; /* a dialler's first frame */
	unsigned repeat_ms;                  /* 0 until that is known */
	bool hung_up;
	bool parted; /* the peer knows that the link is over */
	bool failed, unreached;
	char failure[192];

	struct outbox outbox;
	struct inbox inbox;
	struct accesses accesses;
};

/* NULL if out of memory. */
struct link *link_create(struct dconn_transport *transport, uint64_t id, const struct address *peer,
			 enum link_phase phase);
bool link_make_queue_pair(struct link *link, struct dconn_error *error);
void link_destroy(struct link *link);
/* NULL for none. */
struct link *link_with_id(struct dconn_transport *transport, uint64_t id);
struct link *link_with_number(struct dconn_transport *transport, uint32_t qp_number);

/* Whether upcalls may name it. */
static inline bool link_is_open(const struct link *link)
{
	return !link->failed && !link->hung_up;
}

/* Drops the lock for the upcall. */
void link_deliver(struct link *link, const uint8_t header[DCONN_HEADER_SIZE],
		  struct dconn_blob *payload);
/* The first failure counts, and the link's timer reports it. */
void link_fail(struct link *link, const char *why);
/* The same, where another attempt is pointless. */
void link_fail_to_connect(struct link *link, const char *why);
/* A goodbye came, or ours has arrived. */
void link_on_goodbye(struct link *link);

void verbs_hang_up(struct dconn_link *base);

#endif
