/*
 * The head's peers outside its family: the roots of the job's other families, and dconn status.
 * Each has come by an invitation (rpc/invitation.h), ours or its own.
 *
 * Each family numbers its steps by itself, so a peer's steps get numbers of ours, with
 * RPC_OUTSIDE set. No message passes from one peer to another.
 */
#ifndef DCONN_HEAD_CORE_PEERS_H
#define DCONN_HEAD_CORE_PEERS_H

#include "head/core/context.h"
#include "rpc/invitation.h"

struct peer {
	LIST_ENTRY(peer) at_head;
	struct head *head;
	char family[FAMILY_NAME_SIZE]; /* empty for a command */
	uint32_t root;                 /* our number for its first step */

	/* For services/step_search.c. */
	uint32_t last_search; /* that has asked it */
	bool is_asked, knows_our_steps, has_described_steps;

	/* For services/name_sharing.c. */
	enum {
		SUBSCRIPTION_NONE,
		SUBSCRIPTION_ASKED,
		SUBSCRIPTION_SETTLED,
		SUBSCRIPTION_LAPSED, /* its steps were given up, and their names dropped */
	} subscription;              /* ours */
	bool wants_names, has_unconfirmed_names, is_confirming, is_slow;

	/* The module's own. */
	TAILQ_HEAD(, peer_link) links;
	LIST_HEAD(, step_number) numbers;
	struct event *watch;
	bool is_pinged;
};

/* Of one of ours. */
enum invitation_state {
	INVITATION_OPEN,
	INVITATION_ACCEPTED,
	INVITATION_VOID, /* it was withdrawn, or its peer has gone */
};

/* Dials whoever has sent the invitation, unless a copy has come before. */
void peers_accept(struct head *head, const struct invitation *invitation);
/* To the port on which the nodes join, so that it takes no other of SrunPortRange. */
struct invitation peers_invite(struct head *head);
enum invitation_state peers_invitation_state(const struct head *head, uint32_t number);
/* Only one that is open. */
void peers_withdraw(struct head *head, uint32_t number);
void peers_close(struct head *head);

/* For a message to a step with RPC_OUTSIDE. */
enum rpc_status peers_route(struct head *head, struct rpc_message message);
/* NULL unless that step is a peer's. */
struct peer *peer_of_step(const struct head *head, uint32_t step);
struct peer *peer_of_family(const struct head *head, const char *family);
/* Our number for a step that the peer knows as `theirs`. */
uint32_t peer_step(struct peer *peer, uint32_t theirs);
/* Tells our agents, whose ranks may be connected to that step. */
void peer_fail_step(struct peer *peer, uint32_t step);
/* The step has ended: requests to it fail, and its number is never used again. */
void peer_end_step(struct peer *peer, uint32_t step);

static inline struct rpc_address peer_root(const struct peer *peer)
{
	return (struct rpc_address){ peer->root, RPC_HEAD };
}

#endif
