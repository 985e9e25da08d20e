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

	/* The services'. */
	uint32_t search,
		search_call; /* the last search that has asked it; the open request, or 0 */
	bool knows_our_steps;
	bool wants_names, has_sent_names, is_slow;

	/* The module's own. */
	TAILQ_HEAD(, peer_link) links;
	LIST_HEAD(, step_number) numbers;
	struct event *watch;
	bool is_pinged;
};

/* Dials whoever has sent the invitation, unless a copy has come before. */
void peers_accept(struct head *head, const struct invitation *invitation);
/* Opens our port, the first time, and makes an invitation. False if there is no port. */
bool peers_invite(struct head *head, struct invitation *invitation, struct dconn_error *error);
/* Whether that invitation of ours has been neither accepted nor withdrawn. */
bool peers_is_unanswered(const struct head *head, uint32_t number);
void peers_withdraw(struct head *head, uint32_t number);
void peers_close(struct head *head);

/* For a message to a step with RPC_OUTSIDE. */
enum rpc_status peers_route(struct head *head, struct rpc_message message);
/* NULL unless that step is a peer's. */
struct peer *peer_of_step(const struct head *head, uint32_t step);
/* Our number for a step that the peer knows as `theirs`. */
uint32_t peer_step(struct peer *peer, uint32_t theirs);
/* The step has ended: requests to it fail, and its number is never used again. */
void peer_end_step(struct peer *peer, uint32_t step);

static inline struct rpc_address peer_root(const struct peer *peer)
{
	return (struct rpc_address){ peer->root, RPC_HEAD };
}

#endif
