/* One instance in the rig, as the rig's files see it. */
#ifndef DCONN_FUZZ_NODE_H
#define DCONN_FUZZ_NODE_H

#include <sys/queue.h>

#include "lib/core/frame.h"
#include "rig.h"

struct node {
	dconn_node id;
	uint8_t flags;
	struct dconn *dc;
	struct program *program;
	struct quorum *quorum;
	struct ledger *ledger;
	uint32_t draws; /* each node counts its own, so a peer's ids are the same as ours */
	unsigned errands, successes;
	bool unreachable[NODES];

	/* The backends'. */
	uint8_t refusing;
	unsigned links, windows;
	TAILQ_HEAD(, native_access) accesses;
};

typedef void happening_fn(struct node *node, dconn_node peer, struct reader *body);

/* node.c */

void node_open(struct node *node, dconn_node id, uint8_t flags);
void node_take(struct node *node, struct step step);
void node_turn(struct node *node);
void node_close(struct node *node);

/* backend.c: two backends with nothing under them. */

happening_fn backend_drop, backend_refuse, backend_end_access;
/* A link that libdconn has yet to take. */
struct dconn_link *backend_accept(struct node *node, uint8_t route);
void backend_discard(struct dconn_link *base);

/* arrival.c */

happening_fn arrive_message, arrive_frame, arrive_notice;
struct ledger *ledger_create(void);
/* A message that is delivered arrived intact, and is later than the one before. */
void ledger_strike(struct ledger *ledger, dconn_node from, struct bytes message);

/* errand.c */

/* The context of a call. Its end frees it, so a second end is seen. */
struct errand {
	struct node *node;
	uint32_t members; /* of a collective */
	uint8_t data[];   /* for a read */
};

struct errand *errand_begin(struct node *node, size_t room);
dconn_done_fn errand_end;
/* With what the call returned. */
void errand_end_if_refused(struct errand *errand, dconn_status status);

/* program.c */

happening_fn program_call;
struct program *program_start(struct node *node);
/* After each step. */
void program_check(struct program *program);
/* After dconn_close(). */
void program_end(struct program *program);

/* quorum.c */

happening_fn quorum_watch, quorum_start, quorum_stop, quorum_append;
/* free() ends it, after dconn_close(). */
struct quorum *quorum_create(struct node *node);

/* scene.c: what a node sends. It is dropped unless a scene is under way. */

void scene_post(dconn_node to, enum happening happening, dconn_node subject, struct bytes body);
void scene_post_frame(dconn_node to, uint8_t route, const struct frame *frame,
		      struct bytes payload);

#endif
