#include "head/services/drain.h"

#include "head/core/router.h"

struct round {
	struct head *head;
	struct rpc_sender from;
	rpc_reply_fn *done; /* in place of a reply, if the head itself asks */
	uint32_t unfinished;
	enum rpc_status status;
};

static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct round *round = context;

	if (status == RPC_NO_ROOM)
		round->status = status;
	if (--round->unfinished)
		return;
	if (round->done)
		round->done(round->head, round->status, body);
	else
		rpc_reply(&round->head->rpc, round->from, round->status, NULL);
	free(round);
}

static void ask(struct round *round, struct rpc_address to, struct writer *body)
{
	round->unfinished++;
	rpc_call(&round->head->rpc, to, TOPIC_DRAIN, body, 0, on_reply, round);
}

static void ask_agents(struct round *round, bool awaits_ranks)
{
	for (dconn_node node = 0; node < round->head->plan->layout->node_count; node++) {
		struct writer body = { 0 };

		write_u8(&body, awaits_ranks);
		ask(round, head_agent(round->head, node), &body);
	}
}

static void ask_heads(struct round *round, uint32_t step)
{
	const struct link *link;

	LIST_FOREACH(link, &round->head->links, at_head) {
		struct writer body = { 0 };

		if (step != RPC_ALL && step != link->step)
			continue;
		write_u32(&body, link->step);
		ask(round, (struct rpc_address){ link->step, RPC_HEAD }, &body);
	}
}

void drain_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const uint32_t step = read_u32(body);
	struct round *round;

	if (!reader_done(body)) {
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
		return;
	}
	round = NEW(struct round, head, from, .unfinished = 1);
	if (step == RPC_ALL || step == head->step)
		ask_agents(round, true);
	if (head->step == RPC_ROOT)
		ask_heads(round, step);
	on_reply(round, RPC_OK, NULL);
}

void drain_agents(struct head *head, rpc_reply_fn *done)
{
	struct round *round = NEW(struct round, head, .done = done, .unfinished = 1);

	ask_agents(round, false);
	on_reply(round, RPC_OK, NULL);
}
