/*
 * A real instance of libdconn, and a script of all that happens to it: what arrives from peers,
 * what its program calls, and the passing of time. An input is a byte of flags, and that script.
 *
 * Seeds are scenes. A whole cast of real instances acts one out, and what happens to the star is
 * written down. So the rig need not know the format of any message.
 */
#ifndef DCONN_FUZZ_RIG_H
#define DCONN_FUZZ_RIG_H

#include <dconn/dconn.h>

#include "../common/fuzz.h"

/* So that node 1 has both a parent and a child in the tree. */
#define NODES 10
/* Nodes 0 to 2, which have a group of their own. */
#define TRIO 3
/* Of the watch and the log. */
#define ROUND_MS 100
#define LOG_CAPACITY 4

enum rig_flag {
	STAR_IS_ONE = 1 << 0,     /* else it is node 0 */
	ONE_SIDED_FIRST = 1 << 1, /* of the two backends */
	NATIVE_MEMORY = 1 << 2,
	FALLBACK = 1 << 3,
	RIG_FLAGS = 1 << 4, /* how many sets there are */
};

/* A step's subject is a peer. */
enum happening {
	MESSAGE,  /* channel (1), payload. The rig numbers it, and makes its header */
	FRAME,    /* enum flaw (1), route (1), header, payload. The rig adds proof and checksum */
	NOTICE,   /* bytes for dconn_sideband_input(). The rig seals a relayed frame too */
	DROP,     /* whether the peer was reached (1): its link breaks */
	REFUSE,   /* a mask of routes (1), on which dials fail from now on */
	ACCESSED, /* whether it is done (1), and what was read: the oldest native access ends */
	TIME,     /* a tick in hundredths of a second (1); the subject is how many more there are */
	CALL,     /* enum call (1), and its arguments */
	HAPPENINGS,
};

enum flaw {
	FLAW_PROOF = 1 << 0,
	FLAW_CHECKSUM = 1 << 1,
	FLAW_LINK = 1 << 2, /* it comes on a stranger's link */
};

/* `group` is 0 for the trio and 1 for all, and `region` is 0 for ordinary and 1 for permanent. */
enum call {
	CALL_SEND, /* data */
	CALL_CONNECT,
	CALL_DISCONNECT,
	CALL_GONE,
	CALL_FLUSH,
	CALL_BARRIER,   /* group */
	CALL_ALLGATHER, /* group, data */
	CALL_REGROUP,   /* group */
	CALL_READ,      /* region, offset, size */
	CALL_WRITE,     /* region, offset, data */
	CALL_GRANT,
	CALL_REVOKE,
	CALL_DEREGISTER,
	CALL_RAISE, /* the value (4) for the counter of the peer's barrier */
	CALL_LINK,  /* bits to flip in the handles of a barrier */
	CALL_WAIT,
	CALL_WATCH, /* begins or ends watching the peer */
	CALL_LOG_START,
	CALL_LOG_STOP,   /* whether to destroy it too */
	CALL_LOG_APPEND, /* data */
	MOST_CALLS = 32, /* fixed, so that a past finding keeps its meaning */
};

/* Plays both scripts. Returns the star's successes: calls that ended well, and deliveries. */
unsigned rig_play(uint8_t flags, struct bytes prologue, struct bytes script);

/* With `as_messages`, a message is written down as such and not as its frame. */
void scene_begin(uint8_t flags, bool as_messages);
/* What follows from a step happens in scene_settle(). */
void scene_step(dconn_node node, enum happening happening, dconn_node subject, struct bytes body);
void scene_settle(void);
/* From now on, on every link but the relay. */
void scene_lose_messages_of_star(void);
void scene_wait(unsigned ticks, unsigned tick_ms);
/* The script so far becomes the caller's, and a new one begins. */
struct writer scene_cut(void);
/* Returns the star's successes. */
unsigned scene_close(void);
/* Closes it, and sows the script. Both it and a replay must bring the star so many successes. */
void scene_sow(struct bytes prologue, unsigned successes);

/* A call, and all that follows from it. */
#define ACT(node, subject, ...) \
	(scene_step(node, CALL, subject, BYTES(__VA_ARGS__)), scene_settle())

#endif
