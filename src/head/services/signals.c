#include "head/services/signals.h"

#include <signal.h>

#include "head/services/drain.h"

/* Of the signals that an agent, such as one that is stopped, may have yet to read. */
#define MAX_UNREAD ((size_t)8 << 20)
#define DRAIN_AFTER (MAX_UNREAD / 16)
#define MESSAGE_OVERHEAD 128

static bool has_ended(const struct head *head, uint32_t rank)
{
	const struct rank_exit *exit = evidence_exit_of(head_evidence(head), rank);

	return exit && !exit->task_runs;
}

static enum rpc_status check(const struct head *head, struct reader message)
{
	bool reaches_any = false;

	read_below(&message, NSIG);
	while (message.rest.size && !message.failed) {
		const uint32_t rank = read_u32(&message);

		if (rank >= head->plan->layout->rank_count && rank != RPC_ALL)
			return RPC_NOT_FOUND;
		reaches_any |= rank == RPC_ALL || !has_ended(head, rank);
	}
	if (message.failed)
		return RPC_MALFORMED;
	return reaches_any ? RPC_OK : RPC_NOT_FOUND;
}

static void on_drained(void *context, enum rpc_status status, struct reader *body)
{
	struct head *head = context;

	if (status == RPC_OK)
		head->unread_signals -= head->draining_signals;
	head->draining_signals = 0;
}

static void drain_if_due(struct head *head)
{
	if (head->draining_signals || head->unread_signals < DRAIN_AFTER)
		return;
	head->draining_signals = head->unread_signals;
	drain_agents(head, on_drained);
}

void signals_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const enum rpc_status status =
		head->unread_signals < MAX_UNREAD ? check(head, *body) : RPC_NO_ROOM;
	struct writer copy = { 0 };

	if (status == RPC_OK) {
		head->unread_signals += body->rest.size + MESSAGE_OVERHEAD;
		write_raw(&copy, body->rest.data, body->rest.size);
		rpc_notify(&head->rpc, head_agent(head, RPC_ALL), TOPIC_SIGNAL, &copy);
	}
	drain_if_due(head);
	rpc_reply(&head->rpc, from, status, NULL);
}
