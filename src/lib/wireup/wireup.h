/*
 * The state machine that connects to one peer, as a pure function. progress/connect.c runs it.
 *
 * The node that wants a link sends a REQUEST, with its address, by the sideband. The other dials,
 * and sends a REPLY on the new link. The first answers with an ACK. REPLY and ACK are the
 * greetings. Each node numbers its attempts, and the pair of numbers identifies a link, so a
 * message from an old attempt is recognised. A node that closes a link says so by the sideband,
 * which keeps one node's messages in order. Nothing is assumed about the order between the sideband
 * and a link.
 *
 * A request offers one route. If that fails, the nodes may try it with the other one dialling,
 * which the first asks for with a PRE_REQUEST. Or they rule it out, and go on to the next route.
 */
#ifndef DCONN_LIB_WIREUP_WIREUP_H
#define DCONN_LIB_WIREUP_WIREUP_H

#include <stdbool.h>
#include <stdint.h>

/* Links that may drop in a row, with no message confirmed, before the peer counts as failed. */
#define WIREUP_MAX_RESTARTS 16
/* Links that may drop in a row on one route, before the next route is tried. */
#define WIREUP_RESTARTS_PER_ROUTE 2

enum wireup_phase {
	WIREUP_INIT,
	WIREUP_ASKED,     /* we have sent a PRE_REQUEST */
	WIREUP_EP_SENT,   /* we have sent a REQUEST, and have no link yet */
	WIREUP_GREETED,   /* we dialled and greeted, and wait for the ACK */
	WIREUP_CONNECTED, /* both ends are authenticated; messages flow */
	WIREUP_FAILED,    /* permanently */
};

struct wireup_route {
	uint8_t id; /* the route's index on this node */
	bool one_sided;
};

/* What is left to try, should the current attempt fail. */
enum wireup_recourse {
	WIREUP_NO_RECOURSE,
	WIREUP_TURN, /* the same route, with the other node dialling */
	WIREUP_NEXT_ROUTE,
};

struct wireup {
	enum wireup_phase phase;
	struct wireup_route route; /* of our latest attempt */
	bool outranks;             /* fixed: our node id is the higher */
	uint8_t restarts;          /* links dropped since a message was last confirmed */
	uint64_t mine;             /* our latest attempt */
	uint64_t theirs;           /* the latest attempt of the peer's that we know; 0 for none */
	uint64_t early;            /* an attempt of the peer's whose ACK overtook its request */
};

/* The comments name the fields of struct wireup_event that each kind uses. */
enum wireup_event_kind {
	WIREUP_WANT,        /* route. There is a message to send, or the caller asked to connect */
	WIREUP_EXHAUSTED,   /* as WANT, but no route is left */
	WIREUP_DISCONNECT,  /* the caller asked to disconnect */
	WIREUP_GONE,        /* the caller says that the peer has ended */
	WIREUP_CONFIRMED,   /* the peer confirmed a message */
	WIREUP_DROPPED,     /* our current link broke */
	WIREUP_DIAL_FAILED, /* our current link could not be made, or timed out */
	WIREUP_PRE_REQUEST, /* sideband: theirs; it asks for a request, on our best route */
	WIREUP_REQUEST,     /* sideband: theirs, route */
	WIREUP_PEER_CLOSED, /* sideband: theirs, mine; the peer gave up that link */
	WIREUP_PEER_FAILED, /* sideband: theirs, mine; the peer cannot make that link */
	WIREUP_REPLY,       /* on a link: theirs, mine */
	WIREUP_ACK,         /* on a link: theirs, mine */
};

struct wireup_event {
	enum wireup_event_kind kind;
	uint64_t theirs, mine; /* the attempts that a message names */
	bool pending;          /* we hold messages that the peer has not confirmed */
	struct wireup_route route;
	enum wireup_recourse recourse;
	bool loaded; /* as `pending`, but background messages count too */
};

/* To be carried out in this order. */
enum wireup_action {
	WIREUP_HANG_UP = 1 << 0,
	WIREUP_TELL_CLOSED = 1 << 1, /* with `told_mine` and `told_theirs` */
	WIREUP_TELL_FAILED = 1 << 2, /* likewise */
	WIREUP_SEND_REQUEST = 1 << 3,
	WIREUP_DIAL = 1 << 4,  /* dial the address in the event's message */
	WIREUP_ADOPT = 1 << 5, /* take the link that the event's message came on */
	WIREUP_SEND_REPLY = 1 << 6,
	WIREUP_SEND_ACK = 1 << 7,
	WIREUP_REPLAY = 1 << 8,  /* send every message that is not yet confirmed */
	WIREUP_GIVE_UP = 1 << 9, /* drop the messages that are not yet confirmed */
	WIREUP_REJECT = 1 << 10, /* the frame does not fit: close the link that it came on */
	WIREUP_SEND_PRE_REQUEST = 1 << 11,
	WIREUP_RULE_OUT = 1 << 12,  /* do not use this route with this peer again */
	WIREUP_WANT_NEXT = 1 << 13, /* follow with WANT or EXHAUSTED */
};

struct wireup_step {
	struct wireup next;
	unsigned actions;
	uint64_t told_mine, told_theirs;
};

/* Defined for every state and event. An event that does not apply in the state changes nothing. */
struct wireup_step wireup_transition(struct wireup state, struct wireup_event event);

#endif
