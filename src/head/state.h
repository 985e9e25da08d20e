/* The head, as its parts see it. All of it belongs to the head's thread. */
#ifndef DCONN_HEAD_STATE_H
#define DCONN_HEAD_STATE_H

#include <event2/util.h>
#include <sys/queue.h>

#include "head/head.h"
#include "head/judge.h"
#include "head/office.h"
#include "head/report/report.h"
#include "head/services/publish.h"
#include "head/spawn/family.h"
#include "net/listener.h"
#include "rpc/channel.h"
#include "rpc/docket.h"
#include "util/worker.h"

/* One connection to the head's port. */
struct caller {
	struct head *head;
	struct channel channel;
	struct pending_connection pending;
	struct seat *seat; /* NULL until it has joined as an agent */
	bool has_parked;   /* its closing is no news */
};

/* A message for an agent that has yet to join, or is parked. */
struct parcel {
	STAILQ_ENTRY(parcel) in_order;
	enum sideband_type type;
	size_t size;
	uint8_t bytes[];
};

/* While agents report that a node is silent. */
struct suspicion {
	LIST_ENTRY(seat) open;
	bool is_open, pinged;
	bool confirmed;         /* it does not answer the head either */
	unsigned unanswered_ms; /* since the ping */
	unsigned unreported_ms; /* since the last report */
};

/* Of an agent that has a bell. */
struct berth {
	struct endpoint bell; /* its port is 0 if there is none */
	uint64_t token;
	uint32_t returns; /* the count on its latest slip */
	TAILQ_ENTRY(seat) by_use;
	LIST_ENTRY(seat) ringing;
	bool hears_bell;
	bool is_listed, is_ringing; /* in those two */
	bool is_leaving;            /* it was told to park, and is still connected */
	unsigned ticks;             /* since the first ring */
};

struct parking {
	uint32_t links, most_links; /* agents that are connected, and not leaving */
	TAILQ_HEAD(, seat) by_use;  /* those of them that can be parked, the idlest first */
	LIST_HEAD(, seat) ringing;
	struct event *ring_again;
	int sockets[2]; /* for net_send_udp() */
};

/* One for each node. */
struct seat {
	bool vouched; /* for `key`. A credential is checked once: munge refuses a second look */
	struct key key;
	struct head *head;
	struct caller *agent; /* NULL also while it is parked */
	struct berth berth;
	bool has_joined;
	bool left; /* its agent has gone, or will never come */
	STAILQ_HEAD(, parcel) parcels;
	uint64_t seated_us; /* when it joined, by the wall clock */
	uint64_t ready_ms;  /* when its agent had opened a backend; 0 before */
	struct suspicion suspicion;
	bool lost;
};

struct inquest {
	LIST_HEAD(, seat) suspects;
	struct event *tick;
	bool warned; /* since there was last no suspect, or a node was lost */
};

struct rulings {
	struct docket docket;
	struct event *deadline; /* for the council */
	bool convened;
	uint64_t convened_ms;
	struct ending ending;  /* for the first fatal loss; its status is 0 until then */
	struct writer history; /* the decisions so far, for agents that join late */
	bool told_of_rank;
};

enum termination_stage {
	TERMINATION_NONE,
	TERMINATION_HELD,    /* an abort with 0 waits a moment, since a failure would outrank it */
	TERMINATION_EXITING, /* announced; the signal waits for the rank that aborted to exit */
	TERMINATION_GRACE,   /* SIGTERM is sent */
	TERMINATION_DONE,    /* nothing is left to signal */
};

struct termination {
	enum termination_stage stage;
	struct ending ending; /* while held or exiting */
	struct event *timer;
	uint64_t decided_ms, kill_at_ms;
};

struct head {
	const struct head_plan *plan;
	struct worker worker;
	struct listener *listener;
	struct key public_key, secret_key;
	uint8_t secret[DCONN_SECRET_SIZE];
	struct seat *seats;
	struct parking parking;
	struct judge *judge;
	struct report report;
	struct timeline timeline;
	struct inquest inquest;
	struct rulings rulings;
	struct termination termination;
	struct office office;
	struct family family;
	struct name_desk names;

	struct event *review; /* of the evidence */
	enum verdict verdict; /* of the last review */
	unsigned reviews_held;
	struct event *notice; /* of nodes that are slow to start */
	bool noticed, warned;
	int status; /* of the ending; 0 while there is none */
};

/* head.c */

/* The judge has new evidence. */
void head_review_soon(struct head *head);

/* termination.c */

/* Only the first ending counts. */
void head_end(struct head *head, const struct ending *ending);
void head_end_for_memory(struct head *head);
/* An ending that needs no word to the user. */
void head_kill(struct head *head, int status);
/* For each exit that a monitor tells of, and then once for them all. */
void termination_on_exit(struct head *head, const struct rank_exit *exit);
void termination_on_exits(struct head *head);
void termination_on_timer(evutil_socket_t fd, short what, void *argument);
/* The tasks have ended, and the thread has stopped. An ending that was held is announced. */
void termination_finish(struct head *head);

/* inquest.c */

void inquest_on_silence(struct head *head, dconn_node witness, dconn_node node, uint32_t silent_ms,
			uint32_t limit_ms);
/* Any message will do as an answer to a ping, which may be queued behind relayed data. */
void inquest_on_sign_of_life(struct seat *seat);
void inquest_on_tick(evutil_socket_t fd, short what, void *argument);

/* rulings.c */

/* Has the council ready its log, or stop it if there is nothing left to decide. */
void rulings_convene(struct head *head);
void rulings_adjourn_if_idle(struct head *head);
/* `ending` says who was lost and how; whether it ends the step, the plan says. */
void rulings_on_loss(struct head *head, struct loss loss, const struct ending *ending);
/* From the council. One for a view that has passed is ignored. */
void rulings_on_decision(struct head *head, const struct decision *decision);
void rulings_on_deadline(evutil_socket_t fd, short what, void *argument);
void rulings_tell_history(struct head *head, struct seat *seat);

/* callers.c */

listener_arrive_fn caller_arrive;
listener_evict_fn caller_evict;
void caller_free(struct caller *caller);

/* parking.c */

bool parking_open(struct parking *parking, struct event_base *events, uint32_t node_count);
/* Harmless if it was never opened. */
void parking_close(struct parking *parking);
/* The agent has joined or returned. `bell` is the body of its word, if it has joined. */
void parking_on_seated(struct seat *seat, struct reader *bell);
/* These two take an agent's message, and return whether its connection stays. */
bool parking_on_bell_heard(struct seat *seat);
bool parking_on_parked(struct seat *seat);
void parking_on_use(struct seat *seat);
/* Its connection is about to go. */
void parking_on_unseated(struct seat *seat);
/* Until it calls in, or has gone. */
void parking_ring(struct seat *seat);

/* seats.c */

dconn_node seat_node(const struct head *head, const struct seat *seat);
/* Whether its agent has joined, and has not gone. */
bool seat_is_taken(const struct seat *seat);
/* These two do nothing unless the seat is taken. */
void seat_send(struct seat *seat, enum sideband_type type, struct bytes body);
void seat_send_u32(struct seat *seat, enum sideband_type type, uint32_t value);
/* `bell` is as for parking_on_seated(). */
void seat_take(struct head *head, struct seat *seat, struct caller *agent, struct reader *bell);
void seat_park(struct head *head, struct seat *seat);
void seat_leave(struct head *head, struct seat *seat);
/* Passes libdconn's bytes on, now or when the agent joins. False if out of memory. */
bool seat_route(struct head *head, dconn_node from, struct seat *to, struct bytes bytes);
/* The same for a written letter. False also if the agent has gone. */
bool seat_deliver(struct seat *seat, struct bytes letter);
void seat_clear(struct seat *seat);

#endif
