/*
 * One member's part in the collectives of a group. Each collective is one generation.
 *
 * A member waits for its own call and for each child, then reports up the tree. The root then sends
 * the result down. A child is released only after its parent, so it is at most one generation
 * ahead, and storing one report for each child is enough. A failure (`poison`) floods the tree
 * along the same edges, and fails every later call.
 *
 * The caller holds the lock of the groups. A function here may end the current call. It then fills
 * in `outcome`, which the caller announces once it has unlocked.
 */
#ifndef DCONN_LIB_COLL_COLLECTIVE_H
#define DCONN_LIB_COLL_COLLECTIVE_H

#include "lib/coll/gather.h"
#include "lib/coll/schedule.h"

/* One of the two callbacks is set. */
struct call {
	dconn_done_fn *barrier_done;
	dconn_gathered_fn *allgather_done;
	void *context;
};

/* Starts as { 0 }, which announces nothing. */
struct outcome {
	struct call call;
	dconn_status status;
	struct dconn_gathered *result;
};

struct child {
	dconn_node node;
	uint32_t subtree_size;
	struct dconn_blob *report; /* for the current generation; NULL until it comes */
};

struct collective {
	struct dconn *dc;
	struct group_id group;
	uint32_t incarnation, member_count;
	dconn_node parent; /* DCONN_NO_NODE at the root */
	unsigned child_count;
	struct child children[TREE_FANOUT];

	uint64_t generation;
	dconn_status poison;
	bool called, reported;
	struct call call;
	struct dconn_blob *own_part; /* from the call until it is reported; NULL if empty */

	/* These only go into its messages, for exchange.h. */
	bool is_exchange, has_limit;
	struct dconn_exchange_name name;
};

/* Fills in the tree for the member at `index`. */
void collective_place(struct collective *collective, const dconn_node *members, uint32_t count,
		      uint32_t index);
/* Takes a reference to `own_part`. */
dconn_status collective_call(struct collective *collective, struct call call,
			     struct dconn_blob *own_part, struct outcome *outcome);
void collective_on_message(struct collective *collective, dconn_node from,
			   const struct gather_header *header, struct dconn_blob *message,
			   struct outcome *outcome);
/* Fails the current call if it needs a peer that has failed. */
void collective_check_peers(struct collective *collective, struct outcome *outcome);
/* Fails the current call and all later ones, here and on the other members. */
void collective_poison(struct collective *collective, dconn_status status, struct outcome *outcome);
/* Ends the generation here, and the call if there is one. Sends nothing. */
void collective_end_call(struct collective *collective, dconn_status status,
			 struct dconn_gathered *result, struct outcome *outcome);
/* These send a header alone: to each neighbour but `source`, and to the parent. */
dconn_status collective_flood(const struct collective *collective, enum gather_kind kind,
			      dconn_node source);
dconn_status collective_tell_parent(const struct collective *collective, enum gather_kind kind);
/* Releases its own part and the children's reports. Sends nothing, and calls no callback. */
void collective_clear(struct collective *collective);

void outcome_announce(const struct outcome *outcome);

#endif
