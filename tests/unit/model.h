/*
 * Two peers, their sideband and their links, as one small value.
 *
 * Each peer runs the real wireup_transition(), under a sketch of the stream layer: it numbers its
 * messages, replays those not confirmed, drops duplicates, and confirms when it pleases. The
 * sideband and each direction of a link keep their order. Nothing else does. With several routes,
 * a sketch of the fallback layer picks the first that is not ruled out.
 */
#ifndef DCONN_TESTS_MODEL_H
#define DCONN_TESTS_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#define MODEL_LINKS 6
#define MODEL_QUEUE 7

struct note {
	uint8_t kind;             /* a wireup_event_kind, or one of the stream's own */
	uint8_t sender, receiver; /* their attempts */
	uint8_t number;           /* of the message sent or confirmed, or of the route offered */
};

struct fifo {
	uint8_t count;
	struct note notes[MODEL_QUEUE];
};

struct wire {
	uint8_t name[3]; /* 1 + the node that dialled, its attempt, the other's; all 0 if free */
	uint8_t route;
	bool held[2]; /* it is that node's current link */
	bool heard;   /* a frame has crossed it */
	bool broken;  /* it takes no more frames */
	struct fifo from[2];
};

struct peer {
	uint8_t phase, route, restarts, mine, theirs, early; /* a struct wireup */
	uint8_t ruled_out, turned;                           /* a bit for each route */
	uint8_t last_request;
	uint8_t sent, confirmed, delivered;
	bool owes_confirmation;
};

/* What may still happen from outside. Any of it may also never happen. */
struct budget {
	uint8_t sends[2];
	uint8_t connects;
	uint8_t duplicates;
	uint8_t drops;
	uint8_t disconnects;
	uint8_t dial_failures;
	uint8_t faults; /* the last four together */
};

/* Bytes only, so that equal worlds are equal in memory. */
struct world {
	uint8_t routes;
	uint8_t one_sided; /* a bit for each route */
	bool may_turn;
	bool last_is_sure; /* no dial fails on the last route */
	bool dial_failed;  /* a dial failure was injected */
	bool closed_idle;  /* a node gave up a link that it did not need, and none asked since */
	struct budget budget;
	struct peer peers[2];
	struct fifo sideband[2]; /* by sender */
	struct wire wires[MODEL_LINKS];
};

enum move_kind {
	/* These happen in the end, if they can. */
	MOVE_SIDEBAND,
	MOVE_FRAME,
	MOVE_NOTICE_DROP,
	MOVE_CONFIRM,
	/* These need not. */
	MOVE_LOSE_STALE,
	MOVE_SEND,
	MOVE_CONNECT,
	MOVE_DUPLICATE,
	MOVE_DROP,
	MOVE_DISCONNECT,
	MOVE_FAIL_DIAL,
	MOVE_KINDS,
};

struct move {
	enum move_kind kind;
	unsigned node; /* where it happens */
	unsigned wire; /* for the kinds that name one */
};

/* The hard cases, which a search must meet to be worth anything. */
enum sight {
	SAW_CROSSED_AND_DIALLED = 1 << 0,
	SAW_CROSSED_AND_WAITED = 1 << 1,
	SAW_EARLY_ACK = 1 << 2,
	SAW_DUPLICATE_REQUEST = 1 << 3,
	SAW_STALE_GREETING = 1 << 4,
	SAW_STALE_DATA = 1 << 5,
	SAW_DUPLICATE_DATA = 1 << 6,
	SAW_GIVING_UP = 1 << 7,
	SAW_CROSSED_ROUTES = 1 << 8,
	SAW_PRE_REQUEST = 1 << 9,
	SAW_NEXT_ROUTE = 1 << 10,
};

struct outcome {
	unsigned sights;
	const char *violation; /* NULL if all is well */
};

const char *move_name(enum move_kind kind);
bool move_names_wire(enum move_kind kind);
bool move_is_inevitable(enum move_kind kind);
bool move_is_possible(const struct world *world, struct move move);
struct outcome move_make(struct world *world, struct move move);
/* What is wrong with a world in which nothing inevitable is left; NULL if nothing. */
const char *world_verdict(const struct world *world);

#endif
