#include "head/services/discovery.h"

#include "head/core/peers.h"

/* A spawned step serves dconn status itself, and leaves another family to its root. */
void discovery_on_invitation(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct invitation invitation;
	const bool is_valid = invitation_read(&invitation, body->rest);
	struct writer copy = { 0 };

	rpc_reply(&head->rpc, from, is_valid ? RPC_OK : RPC_MALFORMED, NULL);
	if (!is_valid)
		return;
	if (invitation.family[0] && head->step != RPC_ROOT) {
		invitation_write(&invitation, &copy);
		rpc_notify(&head->rpc, ROOT_HEAD, TOPIC_INVITATION, &copy);
	} else if (strcmp(invitation.family, head->plan->nspace) == 0) {
		peers_withdraw(head, invitation.auth.node);
	} else {
		peers_accept(head, &invitation);
	}
}
