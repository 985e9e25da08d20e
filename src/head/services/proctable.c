#include "head/services/proctable.h"

#include "config/limits.h"
#include "head/spawn/job_table.h"
#include "rpc/process_row.h"

struct gathering {
	struct head *head;
	struct rpc_sender from;
	struct writer rows;
	uint32_t unfinished;
	struct gathering *of_node[]; /* each points here, so its place tells a reply's node */
};

static void finish_one(struct gathering *gathering)
{
	if (--gathering->unfinished)
		return;
	rpc_reply(&gathering->head->rpc, gathering->from, RPC_OK, &gathering->rows);
	free(gathering);
}

static void add_rows_for(struct gathering *gathering, dconn_node node, enum process_state state)
{
	const struct layout *layout = gathering->head->plan->layout;
	const struct rank_list ranks = layout_ranks_on(layout, node);

	for (uint32_t i = 0; i < ranks.count; i++)
		process_row_write(
			&(struct process_row){ ranks.ranks[i], state, layout->hosts[node], 0, "" },
			&gathering->rows);
}

static void on_rows(void *context, enum rpc_status status, struct reader *body)
{
	struct gathering **place = context, *gathering = *place;

	if (status == RPC_OK)
		write_raw(&gathering->rows, body->rest.data, body->rest.size);
	else
		add_rows_for(gathering, (dconn_node)(place - gathering->of_node),
			     status == RPC_UNREACHABLE ? PROCESS_ENDED : PROCESS_UNKNOWN);
	finish_one(gathering);
}

static void ask_nodes(struct gathering *gathering, const char *host)
{
	const struct layout *layout = gathering->head->plan->layout;

	for (dconn_node node = 0; node < layout->node_count; node++) {
		if (host[0] && strcmp(host, layout->hosts[node]) != 0)
			continue;
		gathering->unfinished++;
		gathering->of_node[node] = gathering;
		rpc_call(&gathering->head->rpc, head_agent(gathering->head, node), TOPIC_PROCTABLE,
			 NULL, LIMIT_PROCTABLE_MS, on_rows, &gathering->of_node[node]);
	}
}

void proctable_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const char *host = read_text(body);
	const size_t size = sizeof(struct gathering) +
			    head->plan->layout->node_count * sizeof(struct gathering *);
	struct gathering *gathering = reader_done(body) ? must(malloc(size)) : NULL;

	if (!gathering) {
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
		return;
	}
	*gathering = (struct gathering){ .head = head, .from = from, .unfinished = 1 };
	ask_nodes(gathering, host);
	finish_one(gathering);
}

void proctable_serve_namespaces(struct head *head, struct rpc_sender from, struct reader *body)
{
	const struct known_step *known;
	struct writer steps = { 0 };

	LIST_FOREACH(known, &head->steps, in_table)
		if (!rpc_is_outside(known->step))
			write_text(&steps, known->info.nspace);
	rpc_reply(&head->rpc, from, RPC_OK, &steps);
}
