#include "head/services/signals.h"

#include <signal.h>

static enum rpc_status check(struct reader message, uint32_t rank_count)
{
	read_below(&message, NSIG);
	while (message.rest.size && !message.failed) {
		const uint32_t rank = read_u32(&message);

		if (rank >= rank_count && rank != RPC_ALL)
			return RPC_NOT_FOUND;
	}
	return message.failed ? RPC_MALFORMED : RPC_OK;
}

void signals_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const enum rpc_status status = check(*body, head->plan->layout->rank_count);
	struct writer copy = { 0 };

	if (status == RPC_OK) {
		write_raw(&copy, body->rest.data, body->rest.size);
		rpc_notify(&head->rpc, head_agent(head, RPC_ALL), TOPIC_SIGNAL, &copy);
	}
	rpc_reply(&head->rpc, from, status, NULL);
}
