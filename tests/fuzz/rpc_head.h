/* The input of the head's fuzzer, and what its seeds need in order to check themselves. */
#ifndef DCONN_FUZZ_RPC_HEAD_H
#define DCONN_FUZZ_RPC_HEAD_H

#include "common/fuzz.h"
#include "rpc/invitation.h"

#define MOST_NODES 8
#define RANKS_PER_NODE 2
#define MONITOR 0x80  /* added to a subject, for the node's monitor in place of its agent */
#define OUTSIDER 0x40 /* as a subject, the head of another family, once ours has dialled it */

enum shape {
	SHAPE_NODES = MOST_NODES - 1, /* a mask: their number, less one */
	SHAPE_REPORT = 1 << 3,
	SHAPE_KILL_FAILS = 1 << 4,
	SHAPE_GOES_ON = 1 << 5,
};

enum move {
	SAY,   /* a message, after a hello if there is no connection */
	SEAL,  /* a new connection, with a hello of these bytes */
	WRITE, /* bytes, as they are */
	CLOSE,
	WAIT, /* so many ticks */
	MOVES,
};

/* What a run came to. */
struct played {
	int status; /* the step's */
	unsigned welcomed, kills, replies, outsider_messages;
	unsigned lost[MOST_NODES][ROLES]
		     [2];             /* the ranks and nodes that each has heard of, as bits */
	struct invitation invitation; /* the outsider's, which is the same in each run */
};

struct played rpc_head_play(uint8_t shape, struct bytes script);
/* What the node joins with. */
struct auth rpc_head_auth(dconn_node node, struct key head_key);
void rpc_head_make_seeds(void);

#endif
