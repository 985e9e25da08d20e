/*
 * One member's part in the exchanges of one name: allgathers whose time-out spoils no later one.
 *
 * An attempt takes two generations of a collective. The first gathers the data, and is all there is
 * if no member has a limit. Otherwise the second follows, in which each member confirms that it
 * still waits. A report that lay in a stopped node's socket thus cannot make the attempt succeed
 * after its sender has given up.
 *
 * A member that has not confirmed fails the attempt by itself: it floods the tree with
 * GATHER_SKIP, and all go on to the next attempt. One that has confirmed can only ask, with
 * GATHER_CANCEL, which rises until it meets a member that has not.
 *
 * Links keep their order, so no report or skip outlasts a success. The generation then returns to
 * 0, and the name needs no state.
 *
 * The caller holds the lock of the groups, and announces `outcome` as in collective.h.
 */
#ifndef DCONN_LIB_COLL_EXCHANGE_H
#define DCONN_LIB_COLL_EXCHANGE_H

#include <sys/queue.h>

#include "lib/coll/collective.h"

struct exchange {
	LIST_ENTRY(exchange) in_group;
	struct collective collective;
	uint64_t missed;               /* attempts that failed before this member's call */
	uint64_t deadline_ms;          /* of the pending call; 0 for none */
	struct dconn_gathered *result; /* held while the members confirm */
	bool has_cancelled;
};

/* On the same tree as the group's own collective. NULL if out of memory. */
struct exchange *exchange_create(const struct collective *group,
				 const struct dconn_exchange_name *name);
/* Whether it holds nothing that a new one would lack. */
bool exchange_is_idle(const struct exchange *exchange);
/* A pending call ends with DCONN_ECANCELED. */
void exchange_destroy(struct exchange *exchange, struct outcome *outcome);

/* Takes a reference to `own_part`. */
dconn_status exchange_call(struct exchange *exchange, struct call call, struct dconn_blob *own_part,
			   unsigned timeout_ms, struct outcome *outcome);
/* In place of a call. */
dconn_status exchange_skip(struct exchange *exchange);
void exchange_on_message(struct exchange *exchange, dconn_node from,
			 const struct gather_header *header, struct dconn_blob *message,
			 struct outcome *outcome);
/* Fails the pending call if it needs a peer that has failed, or gives it up if its time is over. */
void exchange_review(struct exchange *exchange, struct outcome *outcome);

#endif
